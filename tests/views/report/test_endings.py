"""The report shows each call, child and note as it ended. The players are scripts."""

from memory_bandit import Agent, Bank, Node, NodeResult, load_agent
from memory_bandit.testing import ScriptedModel, call, together
from tests.rules.shop import LOOK, LOOKED_UP, REFUND, shop
from tests.views.report.threads import contents_of, play_maze, reported, talker

PHONE = {"width": 360, "height": 740}


def test_links_are_as_the_ledger_knows_them(db, tmp_path, visit):
    bank = Bank("me", db, "none")
    read, gone = bank.add("read", "Text."), bank.add("gone", "Text.")
    citing, pinned = bank.add("citing", f"See [{read}]."), bank.add("", "I am vegan.", pinned=True)
    unseen = bank.add("unseen", "Text.")
    text = f"[{gone}] [memory:100999] [{unseen}] [{read}]"
    script = call("memory_new", title="mine", text=text), call("memory_delete", memory_id=gone)
    model = ScriptedModel(*script, call("memory_read", memory_id=read), "Done.")
    talker(builtin_tools="all").run("Go.", thread="t", db=db, bank="me", model=model)
    notes = contents_of(path := reported(db, "t", tmp_path))["notes"]
    shown = {one["id"]: one for one in notes["shown"]}
    assert (notes["unseen"], notes["deleted"]) == ([citing, unseen], [gone])
    assert citing in shown[read]["backlinks"] and shown[pinned]["text"] == "I am vegan."
    (page := visit(path)).locator("#note-list").get_by_text("mine").click()
    assert page.locator(".node.absent").all_inner_texts() == [
        f"{gone}: Deleted by this thread",
        "memory:100999: No such note",
        f"{unseen}: Not seen by this thread",
    ]


def test_a_link_in_a_bank_with_a_japanese_name(db, tmp_path, visit):
    bank = Bank("手引き", db, "none")
    first = bank.add("返金", "30日以内。")
    bank.add("例外", f"まず[{first}]を読む。")
    reads = [call("memory_read", memory_id=f"手引き:{number}") for number in (100000, 100001)]
    model = ScriptedModel(*reads, "Done.")
    talker(shared_banks=["手引き"]).run("Go.", thread="t", db=db, model=model)
    (page := visit(reported(db, "t", tmp_path))).locator("#note-list").get_by_text("例外").click()
    assert page.locator("#note pre button").all_inner_texts() == ["手引き:100000"]


def test_a_childs_calls_go_to_its_entry_and_a_declined_one_has_ended(db, tmp_path, visit):
    clerk = shop({"refund": {"confirm": True}}, name="clerk")
    model = ScriptedModel(call("clerk", task="Refund 7."), REFUND, "Then not.")
    chat = Agent(tools=[clerk], workflows={"main": ["reply"]}).thread("t", db=db, model=model)
    chat.step("Go.")
    chat.step("No.")
    contents = contents_of(path := reported(db, "t", tmp_path))
    assert [one["model_calls"] for one in contents["entries"]] == [3]
    assert [one["status"] for one in contents["children"]["shown"]] == ["left unfinished"]
    timeline = visit(path, "#turn-2").locator("body").inner_text()
    assert "may have run" not in timeline and "Not done: refund" in timeline
    first = visit(path, "#turn-1").locator("#timeline").inner_text()
    assert "declined" in first and "may have run" not in first


def test_a_later_yes_the_approvers_reason_calls_side_by_side_and_a_request(db, tmp_path, visit):
    agent = shop(
        {"refund": {"confirm": True, "approve": True}},
        parallel=["lookup"],
        describe={"refund": "Refund order {order_id}"},
        instructions="Be <b>brief</b>.",
    )
    model = ScriptedModel(together(LOOK, call("lookup", order_id=8)), REFUND, "Sorry.")
    (chat := agent.thread("t", db=db, model=model)).step("Go.")
    chat.step("yes")
    chat.step(decision={"decision": "refuse", "reason": "Too late."})
    page = visit(path := reported(db, "t", tmp_path), "#turn-1")
    first = page.locator("#timeline").inner_text()
    assert "1 of 1 met" in first and first.count("side by side") == 2
    page = visit(path, "#turn-2")
    assert (
        "Refund order 7: Too late." in page.locator(".line", has_text="approval").first.inner_text()
    )
    page.locator("#timeline summary", has_text="100 in").click()
    page.get_by_text("Request 3").click()
    page.locator(".request dd").first.wait_for()
    texts = page.locator(".request dd").all_inner_texts()
    sent = [one["content"] for one in chat.request(3)["messages"]]
    assert all(one in text for one, text in zip(sent, texts, strict=False)) and len(texts) > len(
        sent
    )


def test_on_a_phone_a_stop_shows_at_once_and_the_rules_can_be_read(db, tmp_path, visit):
    play_maze(db, max_turns=3)
    (page := visit(reported(db, "game", tmp_path), "#turn-3")).set_viewport_size(PHONE)
    assert page.locator("#place .tag").inner_text() == "stopped"
    shop(LOOKED_UP).run("Go.", thread="t", db=db, model=ScriptedModel(REFUND, "No."))
    (page := visit(reported(db, "t", tmp_path))).set_viewport_size(PHONE)
    assert page.locator("#rules tbody th").bounding_box()["width"] > 250


def test_what_a_node_tells_after_the_end_of_a_move_is_shown(db, tmp_path, visit):

    node = Node(lambda view: NodeResult(tell=f"After {view.turn}."), after="end_turn", name="coach")
    maze = load_agent("maze").replace(nodes=[node])
    maze.run(thread="game", db=db, model="baseline", seed=1, max_turns=2)
    assert (
        "After 1."
        in visit(reported(db, "game", tmp_path), "#turn-1").locator("#timeline").inner_text()
    )
