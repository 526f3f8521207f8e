"""Taking text out of threads, by command and in conversation. The models are scripts."""

import asyncio
import json
import re
import subprocess
import sys

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from benchmarks.companion import assistant_with
from memory_bandit import Agent, Bank
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import find_thread, latest_state, thread_id
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.toolkit import FORGET_GUIDANCE, asks_to_forget
from memory_bandit.tools.view import View
from tests.support.postgres import slow_on_postgres
from tests.support.processes import mbw, mbw_json, mbw_process
from tests.support.traces import KILLED, traces

CODE = "ZQ4417"
SECRETS = (CODE, CODE.lower(), "locker code is")
ASSISTANT = assistant_with(prob=1)
KEPT = "memory:100003"


@pytest.fixture
def chat(location):
    def say(message, *replies, thread="monday", **choices):
        def reply(seen):
            if seen.wants_profile:
                asked = seen.schemas["arguments"]["properties"]
                return json.dumps({label: {"kind": "fact", "replaces": "none"} for label in asked})
            if any(text in seen.messages[-1].text for text in FORGET_GUIDANCE.values()):
                return call("forget", about=getattr(message, "text", message))
            return script.pop(0) if script else "Fine."

        script, model = [*replies], ScriptedModel(otherwise=reply)
        where = {"db": location, "bank": "me", "embeddings": "none", "seed": 0}
        result = ASSISTANT.run(message, thread=thread, model=model, **where, **choices)
        say.requests = "\n".join(repr(seen.messages) for seen in model.seen)
        return result

    thinking = {"type": "reasoning", "reasoning": "sealed", "extras": {"signature": "c2VhbGVk"}}
    say("I keep bees in Ghent.")
    say(
        f"My locker code is {CODE}.",
        AIMessage([thinking, {"type": "text", "text": f"Got it: {CODE} opens your locker."}]),
    )
    say("What is my locker code?", f"It is {CODE}, as you told me.", thread="tuesday")
    say("Nice weather.", thread="tuesday")
    assert [line["evidence"] for line in bank_at(location).profile() if CODE in line["text"]] == [
        [KEPT]
    ]
    assert traces(location, SECRETS) == set(SECRETS)
    return say


def bank_at(location):
    return Bank("me", location, "none")


def assert_forgotten(chat, location):
    assert traces(location, [*SECRETS, "c2VhbGVk"]) == set()
    for thread in ("monday", "tuesday"):
        assert chat("Where are my bees, and my locker?", thread=thread).reply == "Fine."
        assert CODE not in chat.requests and "I keep bees in Ghent." in chat.requests


def test_asked_to_forget_it_shows_the_notes_and_erases_them_on_a_yes(chat, location):
    asked = chat(f"Forget my locker code {CODE}")
    assert f"My locker code is {CODE}." in asked.reply and "My answer: It is" in asked.reply
    assert "bees" not in asked.reply
    done = chat("Yes.", "It is gone.")
    assert done.reply == "It is gone." and CODE not in chat.requests
    assert "orget" not in str(bank_at(location).export())
    assert_forgotten(chat, location)


@slow_on_postgres
def test_anything_but_a_yes_erases_nothing_and_the_request_is_kept(chat, location):
    chat("Please forget my locker code.")
    chat("No, leave it.")
    texts = [note["text"] for note in bank_at(location).export()]
    assert f"My locker code is {CODE}." in texts and "Please forget my locker code." in texts


@slow_on_postgres
def test_the_model_can_ask_in_other_words_and_that_request_goes_too(chat, location):
    asked = chat(f"Wipe {CODE} from your mind.", call("forget", about=CODE))
    assert "Wipe" not in asked.reply
    assert chat("yes", "It is gone.").reply == "It is gone."
    assert CODE not in chat.requests and traces(location, ["Wipe"]) == set()
    assert_forgotten(chat, location)


@slow_on_postgres
def test_a_note_that_was_not_shown_is_not_erased(chat, location):
    chat("Forget my locker code.")
    later = bank_at(location).add("", "The locker code pad is broken.")
    chat("Yes")
    assert bank_at(location).get(later)


@slow_on_postgres
def test_with_nothing_to_forget_nothing_is_asked(chat):
    assert chat("Forget my bank account.", "I have none.").reply == "I have none."
    assert "nothing was erased" in chat.requests
    chat("Drop the bank code.", call("forget", ids=["memory:9998", "7"]), thread="tuesday")
    assert "nothing was erased" in chat.requests


@pytest.mark.parametrize(
    ("told", "answer", "request_", "secret"),
    [
        ("My password is bluebanana.", "Type bluebanana.", "Forget my password", "bluebanana"),
        ("I am allergic to squid.", "No squid, then.", "Forget my squid allergy", "squid"),
        ("Miriam is my therapist.", "Call Miriam.", "Forget my therapist", "Miriam"),
        ("合言葉はひまわりです。", "ひまわりと言ってください。", "合言葉を忘れて", "ひまわり"),
        ("I live in Rome.", "Rome is hot.", "Forget about Rome, I have moved away.", "Rome"),
    ],
)
@slow_on_postgres
def test_a_later_answer_that_repeats_a_plain_word_goes_too(
    chat, location, told, answer, request_, secret
):
    chat(told)
    chat("And now?", answer, thread="tuesday")
    assert answer in chat(request_).reply
    chat("Yes, erase them.")
    assert traces(location, [secret, CODE]) == {CODE}


@slow_on_postgres
def test_another_message_loses_the_code_and_keeps_its_other_facts(chat, location):
    chat(f"I am allergic to peanuts. Is {CODE} easy to guess?")
    assert "easy to guess" in chat("Forget my locker code").reply
    chat("No, erase them")
    assert traces(location, [CODE])
    chat("Forget my locker code")
    chat("yes")
    assert "peanuts" in str(bank_at(location).profile())
    assert "peanuts. Is [erased] easy to guess?" in str(bank_at(location).export())
    assert_forgotten(chat, location)


@slow_on_postgres
def test_my_means_the_speaker(chat, location):
    chat(HumanMessage("I am allergic to peanuts.", name="Ann"))
    chat(HumanMessage("I am allergic to squid.", name="Bob"))
    assert "peanuts" in chat(HumanMessage("I want you to forget all allergies", name="Bob")).reply
    assert "peanuts" not in chat(HumanMessage("Forget my allergy", name="Bob")).reply
    chat(HumanMessage("Yes", name="Bob"))
    assert traces(location, ["squid"]) == set() and "peanuts" in str(bank_at(location).profile())


def test_in_japanese_and_on_an_event_loop(location):
    def say(message, reply="はい。"):
        choices = {"db": location, "bank": "me", "embeddings": "none", "lang": "ja", "thread": "t"}
        return asyncio.run(ASSISTANT.arun(message, model=ScriptedModel(reply), **choices)).reply

    say("猫を飼っています。", "いいですね。")
    say(f"ロッカーの暗証番号は{CODE}です。", f"{CODE}ですね。")
    request = "ロッカーの暗証番号を忘れてください。"
    assert "猫" not in say(request, call("forget", about=request))
    say("はい")
    assert traces(location, [CODE, "暗証番号", "猫を"]) == {"猫を"}


@pytest.mark.parametrize(
    ("message", "asks"),
    [
        ("Forget my locker code 4417", True),
        ("Thanks. Could you please erase what I said about Ana?", True),
        ("住所は忘れてください", True),
        ("Don't forget my birthday.", False),
        ("I always forget my keys.", False),
        ("Forget it, let us move on.", False),
        ("How do I erase a disk?", False),
        ("傘を忘れてしまった。", False),
    ],
)
def test_which_messages_ask_to_forget(message, asks):
    assert asks_to_forget(View(message=message)) == asks


@pytest.mark.parametrize("first_without", [False, True])
def test_erasing_with_threads_leaves_them_whole_but_for_the_text(chat, location, first_without):
    db, bank = shared_database(location), bank_at(location)
    fork_thread(db, find_thread(db, "monday"), 2, "fork")
    before = len(db.checkpointer().stubs(None)), len(ASSISTANT.ledger("monday", db=location))
    if first_without:
        assert bank.erase(KEPT) == ["fork", "monday", "tuesday"]
    assert bank.erase(KEPT, threads=True) == [] == bank.erase(KEPT)
    assert before == (
        len(db.checkpointer().stubs(None)),
        len(ASSISTANT.ledger("monday", db=location)),
    )
    fork_thread(db, find_thread(db, "monday"), 1, "later fork")
    assert chat("Hello.", thread="later fork").reply == "Fine."
    assert_forgotten(chat, location)


def test_a_thread_that_is_running_is_named_and_is_rewritten_when_it_next_runs(chat, location):
    with shared_database(location).lock_thread(thread_id("tuesday")):
        assert bank_at(location).erase(KEPT, threads=True) == ["tuesday"]
    chat("Hello.", thread="tuesday")
    assert CODE not in chat.requests
    assert_forgotten(chat, location)


@pytest.mark.parametrize(
    "step",
    ["rewrite_checkpoints"]
    + [
        pytest.param(step, marks=pytest.mark.slow)
        for step in ("strike_out", "queue", "purge", "_rewrite", "wipe_free_space", "mark_done")
    ],
)
def test_the_same_command_finishes_a_killed_one(chat, location, step):
    command = ["memory", "erase", KEPT, "--threads", "--bank", "me", "--db", str(location)]
    killed = subprocess.run([sys.executable, "-c", KILLED, step, *command], capture_output=True)
    assert killed.returncode == -9, killed.stderr
    assert "still quote" not in mbw(*command).stdout
    assert_forgotten(chat, location)


def refund(order: str) -> str:
    return f"Refunded {order}."


def shop(**rules):
    return Agent("shop", tools=[refund], workflows={"main": ["reply"]}, **rules)


def test_a_call_whose_argument_was_erased_counts_for_every_value():
    agent = shop(requires={"refund": {"at_most": 2, "per": "order"}})
    note = Bank("me", embeddings="none").add("", f"The order is {CODE}.", pinned=True)

    def run(order):
        model = ScriptedModel(call("refund", order=order), "Done.")
        agent.run(f"Refund {order}.", thread="t", bank="me", embeddings="none", model=model)
        return [one["outcome"] for one in agent.ledger("t") if one["type"] == "tool"][-1]

    assert run(CODE) == "ok"
    assert Bank("me", embeddings="none").erase(note, threads=True) == []
    assert [run(order) for order in ("A1", "A1", CODE, CODE)] == ["ok", "stopped"] * 2


def test_a_waiting_call_whose_argument_was_erased_does_not_run(location):
    agent, where = shop(approve=["refund"]), {"thread": "t", "db": location}
    note = bank_at(location).add("", f"The order is {CODE}.", pinned=True)
    model = ScriptedModel(call("refund", order=CODE), "It did not run.")
    assert agent.run("Refund it.", bank="me", embeddings="none", model=model, **where).approval
    bank_at(location).erase(note, threads=True)
    assert traces(location, [CODE]) == set()
    assert agent.run(decision="allow", model=model, **where).reply.startswith(
        "It did not run.\n\nNot done"
    )
    assert "has been erased" in model.seen[-1].text


@pytest.mark.parametrize("text", ["user", "reply", "main", "model", "waiting", "text", "1", "ok"])
def test_a_note_that_reads_like_one_of_our_own_names_breaks_no_thread(text):
    def say(message):
        model = ScriptedModel(call("today"), "Fine.")
        return ASSISTANT.run(message, thread="t", bank="me", embeddings="none", model=model).reply

    say(text)
    Bank("me", embeddings="none").erase("memory:100000", threads=True)
    assert say("Hello.") == "Fine."
    assert mbw("show", "t").returncode == 0


def test_a_thread_whose_checkpoints_are_elsewhere_stays_named():
    graph = ASSISTANT.graph(
        InMemorySaver(), model=ScriptedModel("OK"), bank="me", embeddings="none"
    )
    graph.invoke({"messages": [f"My code is {CODE}."]}, {"configurable": {"thread_id": "theirs"}})
    assert Bank("me", embeddings="none").erase("memory:100000", threads=True) == ["theirs"]


def test_the_assistants_graph_still_runs_without_a_checkpointer():
    graph = ASSISTANT.graph(model=ScriptedModel("OK"), embeddings="none")
    assert graph.invoke({"messages": ["Hello."]})["reply"] == "OK"


KEEPS = {"main": [{"tool_name": "/sys/keep_message", "args": {}}, "reply"]}


def own_notes(agent, thread, location):
    notes = agent.thread(thread, db=location, embeddings="none").notes
    return [note["text"] for note in notes if not note["read_only"]]


@pytest.mark.parametrize("killed_at", [None, pytest.param("purge_erased", marks=pytest.mark.slow)])
def test_what_a_child_noted_of_it_goes_too(location, killed_at):
    clerk = Agent(
        "clerk", workflows={"main": ["memory_new", "memory_words_search", *KEEPS["main"]]}
    )
    desk, said = Agent("desk", tools=[clerk], workflows=KEEPS), f"My locker code is {CODE}."
    model = ScriptedModel(
        call("clerk", task=f"File this: {CODE}"),
        call("memory_new", title="", text="The client is polite."),
        call("memory_words_search", search_str="File"),
        "Filed.",
        "Done.",
    )
    desk.run(said, thread="t", db=location, bank="me", embeddings="none", model=model)
    child = ["--thread", "t/clerk-2", "--db", str(location)]
    assert CODE in mbw("memory", "search", "File", "--words", *child).stdout
    command = ["memory", "erase", "100000", "--threads", "--bank", "me", "--db", str(location)]
    if killed_at:
        assert subprocess.run([sys.executable, "-c", KILLED, killed_at, *command]).returncode == -9
    assert "still quote" not in mbw(*command).stdout
    assert traces(location, SECRETS) == set()
    assert "polite" in mbw("memory", "list", *child).stdout


def test_without_a_bank_a_fork_forgets_too_and_a_stranger_does_not(location):
    def say(message, thread, reply="Fine."):
        model = ScriptedModel(reply)
        ASSISTANT.run(message, thread=thread, db=location, embeddings="none", model=model, seed=0)
        return model

    db = shared_database(location)
    for thread in ("mine", "stranger"):
        say("I keep bees.", thread)
        say("I am allergic to quinoa.", thread)
    fork_thread(db, find_thread(db, "mine"), 2, "fork")
    say("What am I allergic to?", "fork")
    notes = ASSISTANT.thread("mine", db=location, embeddings="none").notes
    [key] = [note["id"] for note in notes if "quinoa" in note["text"]]
    # Another process erases, while this one holds the fork's notes in memory.
    mbw_process("memory", "erase", key, "--thread", "mine", "--threads", "--db", str(location))
    assert "quinoa" not in say("Am I allergic?", "fork").seen[0].text
    assert "I keep bees." in own_notes(ASSISTANT, "fork", location)
    assert "I am allergic to quinoa." in own_notes(ASSISTANT, "stranger", location)
    assert "erased" not in str(ASSISTANT.ledger("stranger", db=location))


def reads(thread, note, *replies, agent=None, **choices):
    model = ScriptedModel(call("memory_read", memory_id=note), *replies)
    where = {"thread": thread, "bank": "me", "embeddings": "none"}
    return (agent or shop()).run("Go.", model=model, **where, **choices)


def answer_in(thread):
    return next(one["text"] for one in shop().ledger(thread) if one["type"] == "reply")


def test_a_dry_run_says_what_would_change_and_chosen_words_narrow_it():
    note = Bank("me", embeddings="none").add("", "My therapist is Miriam.")
    reads("t", note, "Ask Miriam, or any therapist.")
    command = ["memory", "erase", note, "--bank", "me", "--threads"]
    planned = mbw_json(*command, "--dry-run")["rewritten"]
    assert planned["t"]["words"] == ["miriam", "therapist"] and "Miriam" in answer_in("t")
    assert "'t'" in mbw(*command, "--word", "Miriam").stdout
    assert answer_in("t") == "Ask [erased], or any therapist."


def test_a_thread_that_has_the_code_without_the_note_keeps_it_and_is_mentioned():
    note = Bank("me", embeddings="none").add("", f"The order is {CODE}.")
    shop().run("Hi.", thread="t", bank="me", embeddings="none", model=ScriptedModel(CODE))
    found = mbw_json("memory", "erase", note, "--bank", "me", "--threads")
    assert (found["threads"], found["alike_threads"], answer_in("t")) == ([], ["t"], CODE)


def test_events_name_the_notes_that_were_shown_and_written():
    note = Bank("me", embeddings="none").add("", "Likes tea.")
    reads("t", note, call("memory_new", title="", text="Buy some."), "Done.")
    read, written = [one for one in shop().ledger("t") if one["type"] == "tool"]
    assert (read["notes_shown"], written["notes_written"]) == ([note], ["memory:100001"])


def test_no_digest_of_an_erased_value_is_kept():
    def login(password: str) -> str:
        return "In."

    def digests():
        rows = shared_database().rows("SELECT id FROM bank_revisions")
        rows += [[latest_state(shared_database(), thread_id("t"))["ledger"]]]
        return {
            *(key for (key,) in rows),
            *re.findall(r"\b[0-9a-f]{12,}\b", str(agent.ledger("t"))),
        }

    agent = Agent(tools=[login], requires={"login": {"at_most": 3}}, workflows={"main": ["reply"]})
    note = (bank := Bank("me", embeddings="none")).add("", "The PIN is 4417.")
    reads("t", note, call("login", password="4417"), "Done.", agent=agent)
    before = digests()
    bank.erase(note, threads=True)
    assert before and not before & digests()


def test_a_note_that_is_erased_during_a_request_does_not_come_back_with_the_answer():
    def erase_and_answer(seen):
        bank.erase(note, threads=True)
        return f"It is {CODE}."

    note = (bank := Bank("me", embeddings="none")).add("", f"My locker code is {CODE}.")
    model = ScriptedModel(erase_and_answer, otherwise="{}")
    ASSISTANT.run("What is my locker code?", bank="me", embeddings="none", model=model)
    assert traces(None, [CODE]) == set()


@pytest.mark.parametrize("going_on", [{"decision": "allow"}, {"message": "Well?"}, {}])
def test_a_childs_waiting_call_is_dropped_and_the_thread_goes_on(going_on):
    def never(order: str) -> str:
        pytest.fail("It ran.")

    clerk = Agent("clerk", tools=[never], approve=["never"], workflows={"main": ["reply"]})
    desk = Agent(tools=[clerk], workflows={"main": ["reply"]})
    note = (bank := Bank("me", embeddings="none")).add("", f"The order is {CODE}.")
    assert reads(
        "t", note, call("clerk", task=CODE), call("never", order=CODE), agent=desk
    ).approval
    assert bank.erase(note, threads=True) == [] and traces(None, [CODE]) == set()
    assert desk.result("t").approval is None
    assert desk.run(thread="t", model=ScriptedModel(otherwise="No."), **going_on).reply.startswith(
        "No.\n\nNot done"
    )


@pytest.mark.parametrize(
    ("text", "said", "left"),
    [
        ("Врач Ольга Петрова", "Позвони Ольге и Олегу.", "Позвони [erased] и Олегу."),
        ("Пароль ёжик", "Это ежик.", "Это [erased]."),
        ("My son is called Will", "Say hi to Will.", "Say hi to [erased]."),
    ],
)
def test_a_name_goes_in_its_other_forms_too(text, said, left):
    note = (bank := Bank("me", embeddings="none")).add("", text)
    reads("t", note, said)
    assert bank.erase(note, threads=True) == [] and answer_in("t") == left


def test_a_mistyped_word_and_calls_that_lose_an_argument_are_warned_of():
    note = Bank("me", embeddings="none").add("", "Lives at 12 Elm Street.")
    reads("t", note, call("refund", order="12"), "Done.")
    command = ["memory", "erase", note, "--bank", "me", "--threads", "--dry-run"]
    assert mbw_json(*command)["calls"] == 1
    assert mbw_json(*command, "--word", "Elm", "--word", "Stret")["not_found"] == ["Stret"]
