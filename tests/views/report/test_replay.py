"""Finding one's way in the page, and the events that need a look of their own."""

from base64 import b64encode

import pytest
from langchain_core.messages import HumanMessage
from langgraph.types import interrupt

from memory_bandit import Agent, Bank, Briefing, Progress, Task
from memory_bandit.errors import ModelError
from memory_bandit.testing import ScriptedModel, call
from tests.views.report.threads import reported, talker, texts, turn

pytestmark = pytest.mark.xdist_group("report")  # one worker plays the game
PHONE = {"width": 390, "height": 800}
# The texts that do not fit their boxes. A line that opens to its whole text may be cut.
CUT = """[...document.querySelectorAll(
  "h1, h3, h4, th, td, .figures div, #note-list b, .node, div.line .gist, .label, .controls")]
  .filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.textContent)"""


@pytest.fixture
def visit_run(visit, db, tmp_path):
    def open_page(agent, *replies, message="Hi", **choices):
        model = ScriptedModel(*replies, otherwise="Done.")
        agent.run(message, thread="t", db=db, model=model, embeddings="none", **choices)
        return visit(reported(db, "t", tmp_path))

    return open_page


def test_nothing_is_cut_on_a_phone(visit, game, chat):
    for page in (visit(game[1]), visit(chat)):
        page.set_viewport_size(PHONE)
        assert page.evaluate(CUT) == []
        assert page.inner_text(".controls #place") == "Turn 1"
        assert page.locator("#place").is_visible()


def test_the_address_follows_the_replay_and_survives_a_reload(visit, game):
    page = visit(game[1], "#turn-3")
    assert page.evaluate("scrollY") > 0
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    page.wait_for_url("**/*#turn-5")
    page.reload()
    assert page.inner_text("#step-title") == "Turn 5"
    assert visit(game[1], "#turn-999").inner_text("#step-title") == "Turn 28"


def test_steps_with_one_turn_number_are_told_apart(visit, db, tmp_path):
    agent = talker(task=Task(brief=lambda view: Briefing(counts=view.message == "Move")))
    model = ScriptedModel("a", "b", call("memory_new", title="Late", text="."), "c")
    for message in ("Move", "Aside", "Aside"):
        agent.run(message, thread="t", db=db, model=model, embeddings="none")
    path = reported(db, "t", tmp_path)
    page = visit(path)
    page.locator("#note-list").get_by_text("Late").click()
    page.click("#note .traits .link")
    assert page.inner_text("#step-title") == "After turn 1 (2 of 2)"
    page.wait_for_url("**/*#after-turn-1-2")
    assert visit(path, "#after-turn-1-2").inner_text("#step-title") == "After turn 1 (2 of 2)"


def test_a_call_that_waits_for_approval_says_so_everywhere(visit_run):
    page = visit_run(talker(approve=["memory_new"]), call("memory_new", title="a", text="b\nc"))
    assert page.inner_text("#status") == "waiting for approval"
    assert "A call of memory_new is waiting for approval" in page.inner_text(".notice")
    assert texts(page, "#pending dt, #pending dd") == [
        "title",
        "a",
        "text",
        "b\nc",
        "supersedes",
        "null",
    ]
    assert texts(page, ".gist")[-1] == 'waitingmemory_new(title="a", text="b c", supersedes=null)'
    assert "0 and 1 unfinished" in texts(page, ".figures dd")
    assert "Waiting for approval." in page.inner_text("#stage")


def test_a_tools_question_is_in_the_header(visit_run):
    def ask() -> str:
        """Ask the user."""
        return interrupt("Which size?")

    page = visit_run(talker(tools=[ask]), call("ask"))
    assert texts(page, "#status, #pending") == ["waiting for an answer", "Which size?"]


def test_a_failure_is_its_message(visit, db, tmp_path):
    message = 'The server\'s answer was "no".\nTry later.'
    with pytest.raises(ModelError):
        talker().run("Hi", thread="t", db=db, model=ScriptedModel(otherwise=ModelError(message)))
    page = visit(reported(db, "t", tmp_path))
    assert message in page.inner_text(".notice")
    assert "ModelError" not in page.inner_text("body")
    assert texts(page, ".gist .tag")[-1] == "failed"


def test_a_notes_text_has_no_escapes(visit_run):
    text = 'He said "hi".\nC:\\notes'
    page = visit_run(talker(), call("memory_new", title="a", text=text))
    page.locator("summary", has_text="Saved as").click()
    assert page.locator("#timeline dd").last.inner_text() == text
    assert '\\"' not in page.inner_text("#timeline")


@pytest.mark.parametrize(("score", "text"), [(1234567, "1,234,567"), (0.0003, "0.0003")])
def test_the_header_and_the_step_agree_on_the_score(visit_run, score, text):
    page = visit_run(talker(task=Task(progress=lambda world: Progress(score=score))))
    assert texts(page, ".figures b")[0] == text
    assert page.inner_text("#step-figures").endswith(f"score {text}")


def test_give_ups_are_linked_from_the_table(visit_ledger):
    entry = {"workflow": "w", "tool_name": "look", "arg": None, "aux_prompt": ""}
    draw = {"type": "draw", **entry, "prob": 1, "times": 1, "hits": 1, "skipped": False}
    give_up = {"type": "verdict", "verdict": "given_up", "count": 1, "by": [], "reason": "No."}
    page = visit_ledger([e for n in range(1, 201) for e in turn(n, draw, *[give_up] * (n > 193))])
    page.locator("#schedule").get_by_role("button", name="2 more").click()
    assert texts(page, "#schedule .link") == [f"Turn {n}" for n in range(194, 201)]
    page.locator("#schedule").get_by_role("button", name="Turn 199").click()
    assert page.inner_text("#step-title") == "Turn 199"


def test_the_filter_takes_words_in_any_order(visit, chat):
    page = visit(chat)
    page.fill("#note-filter", "30日　規則")
    assert texts(page, "#note-list b") == ["返金の規則"]


def test_keys_work_after_choosing_a_speed(visit, game):
    page = visit(game[1])
    page.select_option("#speed", label="4×")
    page.press("#speed", "ArrowRight")
    assert (page.inner_text("#step-title"), page.input_value("#speed")) == ("Turn 2", "150")
    page.press("#speed", "k")
    page.get_by_role("heading", name="Turn 2", exact=True).wait_for(state="detached")


def test_a_bank_note_says_how_much_of_it_is_there(visit_run, db):
    Bank("team", db, "none").add("Address", "Elm Street")
    page = visit_run(talker(), call("memory_list_recent"), bank="team")
    page.locator("#note-list button", has_text="Addresstitle only").click()
    assert "This thread saw only its title." in page.inner_text("#note")


def test_what_a_rule_stopped_is_shown_and_linked(visit_run):
    after_listing = {"after": "memory_list_recent"}
    agent = talker(requires={"memory_new": after_listing, "reply": after_listing})
    write = call("memory_new", title="a", text="b")
    page = visit_run(agent, write, "Too early.", call("memory_list_recent"))
    tags = [tag for tag in texts(page, ".gist .tag") if tag != "instruction"]
    assert tags == ["stopped", "after", "not run", "stopped", "after", "met"]
    page.locator("summary", has_text="afterthe reply").click()
    assert page.locator("#timeline dd").inner_text() == "Too early."
    assert texts(page, ".bubble.agent p") == [
        'Done.\n\nNot done: memory_new(title="a", text="b", supersedes=null).'
    ]
    assert texts(page, "#schedule .steps") == ["2 stops by rules while it was owed:Turn 1"]


def test_the_authors_edit_is_in_the_turn_that_took_it_up(visit_run, db):
    talker().run("First", thread="t", db=db, model=ScriptedModel("Done."), embeddings="none")
    page = visit_run(talker({"tool_name": "memory_read", "prob": 0}, update_threads=True))
    assert texts(page, "#edits li") == ["Turn 2added by the authormemory_read p 0 in workflow:main"]
    assert texts(page, ".bubble.user p") == ["First", "Hi"]


def test_an_attachment_is_named(visit_run):
    data = b64encode(b"\x89PNG" + bytes(2000)).decode()
    image = {"type": "image", "base64": data, "mime_type": "image/png", "filename": "cat.png"}
    page = visit_run(Agent(workflows={"main": ["reply"]}), message=HumanMessage([image]))
    named = ["attached: cat.png, image/png, 2 kB"]
    assert texts(page, ".bubble .tag") == texts(page, ".gist .tag.accent") == named


def test_each_rule_is_shown_by_name_with_its_stops(visit_run):
    rules = [
        {"name": "<b>short</b>", "where": "size(args.text) < 3", "reason": "Keep it short."},
        {"name": "none", "at_most": 0, "mode": "shadow"},
        {"name": "idle", "at_most": 9},
    ]
    notes = (call("memory_new", title="a", text=text) for text in ("long", "ok"))
    page = visit_run(talker(requires={"memory_new": rules}), *notes, "Done.")
    assert texts(page, "#rules tbody b") == ["<b>short</b>", "none", "idle"]
    assert texts(page, "#rules td") == list("100001000")
    assert {"stopped", "would stop"} <= set(texts(page, "#timeline .tag"))
