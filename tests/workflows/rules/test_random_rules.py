"""Random and contrary scripts under random rules. The judge shares no code with the harness."""

import random

import pytest

from memory_bandit import Agent, InputError, ToolResult
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import find_thread
from memory_bandit.testing import ScriptedModel, call, together

NAMES = ["a", "b", "c", "/d/e"]
really_ran = []


def tool(name):
    def run(x: int, y: int = 0) -> ToolResult:
        really_ran.append(name)
        return ToolResult("Ran. " * 20, ok=y != 2)

    run.__name__ = name.rpartition("/")[2]
    return run


def no_ones(args, view):
    return "No ones." if args.get("x") == 1 or "1" in args.get("text", "") else None


def random_rule(rng, name):
    rule = {"check": no_ones} if rng.random() < 0.3 else {}
    if rule and rng.random() < 0.4:
        return rule
    others = [other for other in NAMES if other != name]
    rule["after"] = [" OR ".join(rng.sample(others, rng.choice([1, 1, 2]))) for _ in "ab"]
    rule["after"] = rule["after"][: rng.choice([1, 1, 2])]
    if name != "reply" and rng.random() < 0.5:
        rule["same"] = rng.choice([{"x": "x"}, {"x": "y"}, {"x": "x", "y": "y"}])
    if rng.random() < 0.4:
        rule["since"] = rng.sample(NAMES, rng.choice([1, 2]))
    return rule | {"within": rng.choice(["thread", "thread", "turn"])}


def random_agent(rng):
    while True:
        guarded = rng.sample([*NAMES, "reply"], rng.randint(1, 3))
        requires = {n: [random_rule(rng, n) for _ in range(rng.choice([1, 1, 2]))] for n in guarded}
        entries = [
            {"tool_name": rng.choice([*NAMES, "a OR b"]), "prob": rng.choice([1, 0.5])},
            {"tool_name": rng.choice(NAMES), "args": {"x": rng.randrange(3)}, "prob": 0.4},
        ]
        main = [*rng.sample(entries, rng.randrange(3)), rng.choice(["reply"] * 3 + ["reply OR c"])]
        try:
            agent = Agent(
                tools=list(map(tool, NAMES[:3])),
                subtools={"/d": [tool(NAMES[3])]},
                requires=requires,
                approve=rng.sample(NAMES, rng.randrange(3)),
                workflows={"main": main},
            )
        except InputError as error:
            assert "wait for each other" in str(error)
        else:
            return agent, requires


def player(rng, guarded):
    contrary = rng.random() < 0.4

    def one_call(name):
        args = {"x": rng.choice([0, 1, 2, "0", "2"])}
        args |= {"y": rng.randrange(3)} if rng.random() < 0.5 else {}
        if rng.random() < 0.3:
            return call("subtool_do", subtool_name=name, args_dict=args)
        return call(name, **args)

    def play(seen):
        if seen.wants_summary or rng.random() < 0.3:
            return f"Text {rng.randrange(3)}."
        owed = [name for item in seen.owed for name in item.split(" OR ") if name != "reply"]
        liked = [n for n in guarded if n != "reply"] if contrary else owed
        reply = together(
            *(one_call(rng.choice(liked * 2 + NAMES)) for _ in range(rng.randint(1, 3)))
        )
        return reply.model_copy(update={"content": rng.choice(["", "", "Beside 0.", "Beside 1."])})

    return play


def keeps(rule, args, past):
    """`past` holds the name and arguments of each successful call, and None where a turn began."""
    if rule.get("within") == "turn":
        past = past[len(past) - past[::-1].index(None) :]
    past = [one for one in past if one]
    if "check" in rule and no_ones(args, None):
        return False
    if "since" in rule:
        changes = [i for i, (name, _) in enumerate(past) if name in rule["since"]]
        if not changes:
            return True
        past = past[changes[-1] + 1 :]
    pairs = rule.get("same", {}).items()
    fitting = {name for name, old in past if all(args[k] == old[v] for k, v in pairs)}
    return all(fitting & set(group.split(" OR ")) for group in rule.get("after", []))


def judge(events, requires):
    """Gives how many calls and replies went ahead under a rule, and how many were stopped."""
    past, passed, stopped = [], 0, 0
    for event in events:
        kind, name = event["type"], event.get("name", "reply")
        if kind == "turn_start":
            past.append(None)
        if not (kind in ("rule", "reply") or (kind == "tool" and "Ran." in event["result"])):
            continue
        given = event.get("args", event)
        args = given if name == "reply" else {"x": int(given["x"]), "y": given.get("y", 0)}
        kept = all(keeps(rule, args, past) for rule in requires.get(name, []))
        assert kept == (kind != "rule"), event
        passed, stopped = passed + (kept and name in requires), stopped + (not kept)
        if kind == "tool" and event["ok"]:
            past.append((name, args))
    return passed, stopped


def play_one(seed):
    rng, thread, shown = random.Random(seed), f"t{seed}", []
    agent, requires = random_agent(rng)
    model = ScriptedModel(otherwise=player(rng, requires))
    really_ran.clear()
    choices = {"model": model, "seed": seed, "summary_threshold": 300, "on_text": shown.append}
    result = agent.run("Go.", thread=thread, max_calls=3, **choices)
    for _ in range(12):
        step = {"message": "More."}
        if result.approval and rng.random() < 0.85:
            edit = {"decision": "edit", "args": {"x": rng.randrange(3)}}
            decision = rng.choice([{"decision": "allow"}] * 2 + [edit, {"decision": "refuse"}])
            step = {"decision": decision | {"id": result.approval["id"]}}
        elif result.status == "stopped" and rng.random() < 0.7:
            step = {}
        elif result.status == "waiting" and not result.approval and rng.random() < 0.2:
            db = shared_database()
            thread = fork_thread(db, find_thread(db, thread), result.turns, f"{thread}f").name
        result = agent.run(thread=thread, max_calls=rng.randint(1, 5), **step, **choices)
    events = agent.ledger(thread)
    recorded = [e["name"] for e in events if e["type"] == "tool" and "Ran." in e["result"]]
    assert recorded == really_ran
    if any({"check", "since"} & rule.keys() for rule in requires.get("reply", [])):
        assert shown == [event["text"] for event in events if event["type"] == "reply"]
    return (*judge(events, requires), sum(event["type"] == "summary" for event in events))


@pytest.mark.parametrize(
    "seeds", [range(6), range(6, 12), pytest.param(range(12, 200), marks=pytest.mark.slow)]
)
def test_nothing_breaks_a_rule_and_nothing_that_keeps_them_is_stopped(seeds):
    passed, stopped, summaries = map(sum, zip(*map(play_one, seeds), strict=True))
    print(f"{passed} went ahead under a rule, {stopped} were stopped, {summaries} summaries")
    assert min(passed, stopped, summaries) > 0
