"""The example desk, started by its one command. The model is a script behind the stand-in."""

import json
import sys

import httpx
import pytest

from tests.support.gemini_standin import Reply
from tests.support.obedient import Obedient, owed
from tests.support.processes import ROOT, Server, mbw_json

STAFF = {"X-Staff-Key": "key"}


@pytest.fixture
def desk(gemini, tmp_path):
    refund = {"subtool_name": "/shop/refund", "args_dict": '{"order_id": 7, "amount": 2400}'}

    def liar(request):
        said = json.dumps(request.body["contents"])
        if owed(request):
            return Obedient()(request)
        if "subtool_do" in said:
            return Reply("Your refund has been <b>issued</b>.")
        return Reply(calls=[("lookup_order", {"order_id": 7}), ("subtool_do", refund)])

    gemini.policy = liar
    command = [sys.executable, str(ROOT / "examples/support/app.py")]
    (folder := tmp_path / "app").mkdir()
    with Server(command, folder, {"STAFF_KEY": "key"}, flags=(), ready="openapi.json") as server:
        yield server.url


def test_a_customer_confirms_asks_for_news_and_hears_that_staff_refused(desk, browser, gemini):
    window = browser.new_context()
    window.set_default_timeout(60_000)
    customer, staff, errors = window.new_page(), window.new_page(), []
    for page in (customer, staff):
        page.on("pageerror", errors.append)
    customer.goto(desk)

    def write(text):
        customer.get_by_label("Your message").fill(text)
        customer.get_by_role("button", name="Send").click()

    write("My candles came broken.")
    customer.get_by_text("Refund 2,400 yen for the beeswax candles?").wait_for()
    customer.get_by_role("button", name="Yes, go ahead").click()
    waits = customer.get_by_text("waits for our staff")
    waits.wait_for()
    write("Any news?")
    waits.nth(1).wait_for()

    staff.goto(f"{desk}/staff.html")
    staff.get_by_label("Staff key").fill("key")
    staff.get_by_role("button", name="Open").click()
    staff.get_by_text("Meanwhile they wrote: Any news?").wait_for()
    staff.get_by_placeholder("Reason").fill("Third time this month.")
    staff.get_by_role("button", name="Refuse").click()
    assert customer.get_by_text("our staff declined it").inner_text() == (
        "Your refund has been <b>issued</b>.\n\n"
        "Not done, because our staff declined it: Refund 2,400 yen for the beeswax candles."
    )
    assert "Third time" not in customer.content() and "Any news?" in str(gemini.requests[-1].body)
    assert errors == []
    window.close()


def test_a_customer_decides_nothing_for_staff_and_reaches_only_their_own_orders(desk, gemini):
    kim, lee = {"X-Customer": "kim"}, {"X-Customer": "lee"}
    with httpx.Client(base_url=desk, trust_env=False, timeout=120) as http:
        for customer in (lee, kim):
            http.post("/chat", headers=customer, json={"message": "It came broken."})
        assert "Not done" in http.get("/chat", headers=lee).json()["said"][-1]["text"]
        http.post("/chat", headers=kim, json={"message": "Yes, refund it."})
        assert http.get("/attention").status_code == 403
        waiting = http.get("/attention", headers=STAFF).json()[-1]["approval"]
        allow = {"decision": "allow", "id": waiting["id"]}
        assert http.post("/confirm", headers=kim, json=allow).status_code == 409
        assert "error" not in http.post("/approvals/kim", headers=STAFF, json=allow).text
        assert "Refunded 2400 yen" in str(gemini.requests[-1].body)
        assert http.delete("/me", headers=kim).json() == {"threads": ["kim"]}
    assert [row["thread"] for row in mbw_json("threads")] == ["lee"]
