"""A thread that a program holds."""

import asyncio
import sys
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

from memory_bandit import Agent, Bank, InputError, Progress, Task, ThreadBusyError, load_agent
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id
from memory_bandit.testing import ObedientModel, ScriptedModel, call
from tests.support.processes import mbw
from tests.support.states import of_type

MAZE = load_agent("maze")
SMALL = {"seed": 2, "options": {"size": "5x5"}}
MARKUP = '</div></iframe>"><script>x</script><img src=x onerror=x>{{ 7*7 }}'


def lookup(order: int) -> str:
    return "Found."


def refund(order: int) -> str:
    return "Refunded."


def shop(**more):
    return Agent("shop", tools=[lookup, refund], workflows={"main": ["reply"]}, **more)


def odds_of_reading(thread):
    entries = thread.schedule["workflow:main"]
    return next(
        one["prob"] for one in entries if (one["tool_name"], one["arg"]) == ("memory_read", None)
    )


def test_a_stepped_game_has_the_ledger_of_a_whole_one():
    whole, stepped = MAZE.thread(**SMALL), MAZE.thread(**SMALL)
    turns = asyncio.run(whole.arun()).turns
    results = [stepped.step() if n % 2 else asyncio.run(stepped.astep()) for n in range(turns)]
    assert [result.turns for result in results] == [*range(1, turns + 1)]
    assert (results[0].reason, results[-1].status) == ("Paused after a turn.", "done")
    assert stepped.ledger == whole.ledger


@pytest.mark.parametrize("steps", [0, 1])
def test_an_edit_is_saved_recorded_and_drawn_from(steps):
    game = MAZE.thread("game", **SMALL)
    for _ in range(steps):
        game.step()
    assert odds_of_reading(game) == 0.5
    assert "0.9" in game.call("/sys/bandit_schedule", tool_name="memory_read", prob=0.9)
    assert "changed by the caller: memory_read 0.9" in mbw("show", "game").stdout
    assert '"by":"caller"' in game.report()
    mbw("resume", "game", "--max-turns", 1, status=3)
    again = load_agent("maze").thread("game")
    assert odds_of_reading(again) == 0.9 and again.result.turns == steps + 1
    assert 0.9 in [draw["prob"] for draw in of_type(again.ledger, "draw")]


def test_a_fork_has_the_choices_and_the_past_of_its_turn():
    chat = shop().thread(model=ScriptedModel("One.", "Two.", "Other."))
    chat.step("1")
    chat.call("memory_new", title="Late", text="After turn 1.")
    chat.step("2")
    fork = chat.fork(1)
    assert (fork.step("3").reply, fork.result.turns, chat.result.reply) == ("Other.", 2, "Two.")
    assert [chat.notes[-1]["title"], len(chat.notes) - len(fork.notes)] == ["Late", 1]


def test_rules_hold_for_the_authors_calls_and_count_them():
    rule = {"after": "lookup", "same": "order", "at_most": 1}
    model = ScriptedModel(call("refund", order=7), "No.")
    chat = shop(requires={"refund": rule}, grounded=["lookup"]).thread(model=model)
    with pytest.raises(InputError, match="lookup with order=7 must succeed first"):
        chat.call("refund", order=7)
    assert [chat.call(tool, order=7) for tool in ("lookup", "refund")] == ["Found.", "Refunded."]
    chat.step("Again.")
    made = [(event["by"], event["outcome"]) for event in of_type(chat.ledger, "tool")]
    assert made == [("author", "stopped"), ("author", "ok"), ("author", "ok"), ("model", "stopped")]
    assert "Found." not in model.seen[0].text


@pytest.mark.parametrize(
    ("guard", "tool", "problem"),
    [
        ({"approve": ["refund"]}, "refund", "only within a turn"),
        ({"requires": {"refund": {"confirm": True}}}, "refund", "only within a turn"),
        ({"privileged": ["refund"]}, "refund", "only within a turn"),
        ({}, "refnud", "refund"),
        ({}, "workflow_do", "only within a turn"),
    ],
)
def test_a_call_that_cannot_be_made_between_turns_says_why_and_the_thread_goes_on(
    guard, tool, problem
):
    chat = shop(**guard).thread(model=ScriptedModel("Hello."))
    with pytest.raises(InputError, match=problem):
        chat.call(tool, order=7)
    assert chat.step("Hi.").reply == "Hello." and "Refunded." not in str(chat.ledger)


def test_no_call_is_made_in_the_middle_of_a_turn_or_of_anothers_run():
    chat = shop(approve=["refund"]).thread(
        "t", model=ScriptedModel(call("refund", order=7), "Done.")
    )
    chat.step("Refund.")
    with pytest.raises(InputError, match="middle of a turn"):
        chat.call("lookup", order=7)
    assert chat.step(decision="allow").reply == "Done."
    with shared_database(None).lock_thread(thread_id("t")), pytest.raises(ThreadBusyError):
        chat.call("lookup", order=7)


def test_the_author_edits_a_schedule_that_the_model_cannot_and_an_update_keeps_that():
    chat = shop(builtin_tools="none", update_threads=True).thread(model=ObedientModel())
    chat.call("/sys/bandit_schedule", tool_name="lookup", aux_prompt="Look first.")
    chat.step("Hi.")
    (draw, _) = of_type(chat.ledger, "draw")
    assert (draw["tool_name"], draw.get("by_model")) == ("lookup", None)


def test_mistakes_are_refused_at_once():
    shop().run("Hi.", thread="t", model=ObedientModel())
    for make, problem in [
        (lambda: MAZE.thread("t"), "belongs to the agent 'shop'"),
        (lambda: MAZE.thread(sede=1), "nearest is 'seed'"),
        (lambda: MAZE.thread(""), "cannot be empty"),
        (lambda: MAZE.thread(5), "a text, not int"),
        (lambda: shop().thread("typo").report(), "has not begun"),
        (lambda: shop().thread("t").fork("1"), "no turn '1'"),
        (lambda: MAZE.thread().fork(1), "has not finished a turn"),
        (lambda: MAZE.thread().step(thread="other"), "is fixed"),
    ]:
        with pytest.raises(InputError, match=problem):
            make()


def test_a_thread_that_has_not_begun_says_so_and_shows_its_workflows_by_either_name():
    new = shop().thread("typo")
    assert new.result.reason == "It has not begun."
    assert new.schedule["main"] == new.schedule["workflow:main"] != []
    with pytest.raises(KeyError, match="the workflows are workflow:main"):
        new.schedule["mian"]


def test_an_edit_that_leaves_out_an_entrys_aux_prompt_names_the_entry_that_stays():
    said = MAZE.thread(**SMALL).call("/sys/bandit_schedule", tool_name="memory_new", prob=0.9)
    added, among_others, stays = said.splitlines()
    assert '"prob": 0.9' in added and '"prob": 0.4' in among_others and '"prob": 0.1' in stays


def test_a_choice_of_a_run_is_refused_in_an_agent_file(tmp_path):
    (tmp_path / "a.yaml").write_text("name: a\nseed: 1\n")
    with pytest.raises(InputError, match=":2: seed: this is chosen for each run"):
        load_agent(tmp_path / "a.yaml")


class Parsed(HTMLParser):
    def __init__(self, shown):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(shown._repr_html_())

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_text_stays_text_in_every_display_and_keys_are_masked():
    key, task = "AIza" + "x" * 35, Task(progress=lambda world: Progress(picture=MARKUP))
    entry = {"tool_name": "memory_new", "aux_prompt": MARKUP}
    model = ScriptedModel(call("memory_new", title=MARKUP, text=f"{MARKUP} {key}"), MARKUP)
    chat = Agent(task=task, workflows={"main": [entry, "reply"]}).thread(
        MARKUP, model=model, bank="b"
    )
    assert "not begun" in Parsed(chat).text
    for shown in map(Parsed, [chat.step(MARKUP), chat, chat.schedule, chat.notes, Bank("b")]):
        assert MARKUP in shown.text and key not in shown.text
        assert not {"script", "img"} & {*shown.tags}
    assert Parsed(chat.report()).tags == ["div", "iframe"]


def test_in_a_notebook_a_long_run_shows_its_progress_and_then_clears_it(monkeypatch):
    def show(data, raw):
        shown.append(data["text/html"])

    shown, heard, handle = [], [], SimpleNamespace(display=show, update=show)
    ipython = SimpleNamespace(
        get_ipython=lambda: SimpleNamespace(kernel=True),
        display=SimpleNamespace(DisplayHandle=lambda: handle),
    )
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setattr("memory_bandit.views.notebook.threads.SECONDS_BEFORE_IT_SHOWS", 0)
    game = MAZE.thread(on_event=heard.append, **SMALL)
    game.step()
    assert "<title>player<" in shown[0] and shown[-1] == "" and heard == game.ledger
