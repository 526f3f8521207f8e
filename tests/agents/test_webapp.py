"""The example service, started by its one command and driven over HTTP. The player is a script."""

import json
import sys

import httpx

from memory_bandit import Bank
from tests.support.gemini_standin import Reply
from tests.support.processes import ROOT, Server, mbw_json


def test_a_refund_from_the_first_message_to_being_forgotten(gemini, tmp_path):
    replies = [
        Reply(calls=[("lookup_order", {"order_id": 7})]),
        Reply("Noted, Lee."),
        Reply(calls=[("lookup_order", {"order_id": 7}), ("refund", {"order_id": 7})]),
        Reply("Your money is on its way."),
    ]
    asked = []
    gemini.policy = lambda request: asked.append(json.dumps(request.body)) or replies.pop(0)
    command, staff = [sys.executable, str(ROOT / "examples/webapp/app.py")], {"X-Staff-Key": "key"}
    (folder := tmp_path / "app").mkdir()
    with (
        Server(command, folder, {"STAFF_KEY": "key"}, flags=(), ready="openapi.json") as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=120) as http,
    ):

        def post(path, headers, **body):
            lines = http.post(path, headers=headers, json=body).text.splitlines()
            return list(map(json.loads, lines))

        assert http.get("/approvals/kim", headers=staff).json() is None
        post("/chat", {"X-Customer": "lee"}, message="My candles came broken, says Lee.")
        assert "orders are [8]" in asked[1] and "handbook:1000" in asked[0]
        [done] = post("/chat", {"X-Customer": "kim"}, message="My candles came broken.")
        assert done["waits"] and "says Lee" not in asked[2]

        assert http.get("/approvals/kim").status_code == 403
        waiting = http.get("/approvals/kim", headers=staff).json()
        assert post("/approvals/kim", staff, decision="allow", id="stale")[0]["type"] == "error"
        *deltas, done = post("/approvals/kim", staff, decision="allow", id=waiting["id"])
        assert (
            "".join(one["delta"] for one in deltas) == done["reply"] == "Your money is on its way."
        )
        assert "Refunded order 7 to kim" in asked[3]

        assert http.delete("/me", headers={"X-Customer": "kim"}).json() == {"threads": ["kim"]}
    assert [row["thread"] for row in mbw_json("threads")] == ["lee"]
    assert [len(Bank(f"customer:{name}").list()) for name in ("kim", "lee")] == [0, 1]
