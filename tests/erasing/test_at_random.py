"""Erases random notes amid random threads. A script is the model, and tells what it saw."""

import json
import random
from collections import Counter, defaultdict

import pytest

from memory_bandit import Agent, Bank, Task, ToolResult
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_names
from memory_bandit.storage.transfer import transfer
from memory_bandit.testing import ScriptedModel, call
from tests.support.traces import traces

# A note, and the ways in which its secret is written later.
NOTES = {
    "My locker code is ZQ 4417.": ["ZQ 4417", "zq4417", "Zq-4417"],
    "The wifi password is blue banana": ["blue banana", "BlueBanana", "BLUE_BANANA"],
    "I log in with p@ss&wörd!x9 at work.": ["p@ss&wörd!x9", "P@SS&WÖRD!X9"],
    "合言葉はひまわり畑です。": ["ひまわり畑", "ひまわり 畑"],
    "主治医は佐々木 玲奈さんです。": ["佐々木 玲奈", "佐々木玲奈"],
    "Мой пароль от сейфа Черёмуха": ["Черёмуха", "ЧЕРЁМУХА", "черёмуху"],
    "Меня лечит доктор Зиновий Краснов.": ["Зиновий Краснов", "зиновийкраснов"],
    "I owe the landlord 73519 yen.": ["73519", "73,519", "７３５１９"],
}
SMALL_TALK = [
    "Is the locker at work?",
    "My password is old.",
    "合言葉とは?",
    "Где доктор?",
    "I owe 5.",
]
OF_NO_THREAD = {"bank_revisions", "erasures", "lessons", "mbw_format", "checkpoint_migrations"}
REPLY = {"main": ["reply"]}


def refund(order: str, yen: int, probe: bool = False) -> ToolResult:
    return ToolResult({"order": order, "yen": yen}, ok=not probe)


def cancel(order: str) -> str:
    return json.dumps({"cancelled": order})


def notify(to: str, limit: int) -> str:
    return "Sent."


SHOP = Agent(
    "shop",
    instructions="Mind the locker and the password.",
    tools=[refund, cancel, notify, Agent("clerk", tools=[refund], workflows=REPLY)],
    task=Task(start=lambda view, options: dict(options)),
    requires={
        "refund": [
            {"at_most": 1, "per": "order"},
            {"at_most": 80_000, "of": "yen"},
            {"at_most": 2, "per": "order", "within": "bank"},
            {"not_after": "cancel", "same": "order"},
        ]
    },
    workflows={"main": [{"tool_name": "notify", "args": {"to": "landlord", "limit": 5}}, "reply"]},
)


class World:
    def __init__(self, seed, db):
        self.rng, self.db, self.bank = random.Random(seed), db, Bank("me", db, "none")
        self.texts = self.rng.sample(sorted(NOTES), 4)
        self.ids = {text: self.bank.add("", text) for text in self.texts[:3]}
        self.heard, self.worlds = defaultdict(str), {}
        for _ in range(14):
            self.turn(f"t{self.rng.randrange(6)}")

    def say(self, thread, message, *replies, db=None, **more):
        model = ScriptedModel(*replies, otherwise="Fine.")
        choices = {"db": db or self.db, "bank": "me", "embeddings": "none", "model": model}
        SHOP.run(message, thread=thread, **choices, **more)
        return "\n".join(f"{seen.text} {seen.messages}" for seen in model.seen)

    def has_met(self, thread, text):
        marks = [*NOTES[text], *([f"[{self.ids[text]}]"] if text in self.ids else [])]
        return any(mark in self.heard[thread] for mark in marks)

    def turn(self, thread):
        rng, message, replies, more = self.rng, self.rng.choice(SMALL_TALK), [], {}
        text, way = rng.choice(self.texts), rng.choice(["read", "say", "search", *["talk"] * 3])
        if text not in self.ids and way != "talk":
            message, replies = text, [call("memory_new", title="", text=text)]
        elif way == "read":
            replies = [call("memory_read", memory_id=self.ids[text])]
        elif way == "search":
            replies = [call("memory_words_search", search_str=text.split()[0])]
        elif way == "say":
            message = f"Hello. {text.upper()}"
        known = [one for one in self.texts if self.has_met(thread, one)]
        known += [text] * (way in ("read", "say"))
        word = rng.choice(NOTES[rng.choice(known)]) if known else f"A{rng.randrange(3)}"
        paid = call("refund", order=word, yen=73519 if word == "73519" else 30_000)
        replies += rng.choice(
            [
                [paid],
                [call("cancel", order=word)],
                [call("clerk", task=f"Refund {word}."), paid, f"Done: {word}"],
                [call("memory_new", title=word, text=f"Remember {word}, please.")],
                [call("update_scratchpad", new_scratchpad=f"Use {word}")],
            ]
        )
        if thread not in self.worlds:
            self.worlds[thread] = more["options"] = {"sign": rng.choice([word, "locker", "none"])}
        self.heard[thread] += (
            self.say(thread, message, *replies, f"It is {word}.", **more) + message
        )
        if way == "say":
            self.heard[thread] += text
        self.ids |= {one["text"]: one["id"] for one in self.bank.export() if one["text"] == text}

    def stopped(self, thread, db):
        orders = [*(one for text in self.texts for one in NOTES[text][:2]), "A0", "A1"]
        probes = [(order, 1) for order in orders] + [("B", 30_000), ("C", 60_000)]
        for half in (probes[:6], probes[6:]):
            calls = [call("refund", order=order, yen=yen, probe=True) for order, yen in half]
            self.say(thread, "Try.", *calls, db=db)
        events = [one for one in SHOP.ledger(thread, db=db) if one["type"] == "rule"]
        return {one["args"]["order"] for one in events if one["args"].get("probe")}


def rows_by_thread(location):
    db, found = shared_database(location), defaultdict(list)
    for table in set(db.table_names()) - OF_NO_THREAD:
        for thread, name in thread_names(db).items():
            rows = db.rows(f"SELECT * FROM {table} WHERE thread_id = ?", [thread])
            found[name.split("/")[0]] += sorted(map(repr, rows))
    return found


def check(seed, db, copy):
    world = World(seed, db)
    text = world.rng.choice(sorted(world.ids))
    secrets = [*NOTES[text], *(json.dumps(one)[1:-1] for one in NOTES[text])]
    before, others = rows_by_thread(db), {one["id"] for one in world.bank.export()}
    transfer(shared_database(db), shared_database(copy))

    named = world.bank.erase(world.ids[text], threads=True)

    after, strangers = rows_by_thread(db), [t for t in before if not world.has_met(t, text)]
    assert all(before[thread] == after[thread] for thread in strangers)
    assert {one["id"] for one in world.bank.export()} == others - {world.ids[text]}
    in_a_world = {t for t, own in world.worlds.items() if own["sign"] in NOTES[text]}
    assert in_a_world <= set(named) <= {t for t, w in world.worlds.items() if w["sign"] != "none"}
    for thread in in_a_world:
        SHOP.delete(thread, db=db)
    left = sorted(before.keys() - in_a_world)
    for thread in left:
        assert SHOP.result(thread, db=db).world == world.worlds[thread]
        request = world.say(thread, "Hi.", call("memory_words_search", search_str="Remember"))
        assert not any(secret in request for secret in secrets) and "Mind the locker" in request
        notified = [
            one["args"] for one in SHOP.ledger(thread, db=db) if one.get("name") == "notify"
        ]
        assert all(args == {"to": "landlord", "limit": 5} for args in notified)
    # Digits turn up in ids by chance.
    assert traces(db, [one for one in secrets if not one.isascii() or not one.isdigit()]) == set()
    stops = {thread: world.stopped(thread, copy) for thread in left}
    assert all(stops[thread] <= world.stopped(thread, db) for thread in left)
    rewritten = sum(before[thread] != after[thread] for thread in before)
    stopped = sum(map(len, stops.values()))
    return Counter(strangers=len(strangers), rewritten=rewritten, named=len(named), stops=stopped)


def test_erasing_takes_the_secret_and_nothing_else(tmp_path_factory):
    found = check(0, *(tmp_path_factory.mktemp(name) / "mbw.db" for name in ("db", "copy")))
    assert found["strangers"] and found["rewritten"] and found["stops"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("location", "seed"),
    [("postgres" if seed % 8 == 0 else "sqlite", seed) for seed in range(1, 41)],
    indirect=["location"],
)
def test_with_more_seeds(location, seed, tmp_path_factory):
    assert check(seed, location, tmp_path_factory.mktemp("copy") / "mbw.db")["stops"]
