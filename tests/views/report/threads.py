"""Threads to report on, played by `baseline` or by scripted models."""

import json
import re

from memory_bandit import Agent, load_agent
from memory_bandit.cli.commands.threads import report
from memory_bandit.testing import ScriptedModel, call


def play_maze(db, thread="game", **choices):
    return load_agent("maze").run(
        thread=thread, db=db, model="baseline", embeddings="none", seed=1, **choices
    )


def talker(*entries, **definition):
    return Agent(workflows={"main": [*entries, {"tool_name": "reply"}]}, **definition)


def support_chat(db):
    """Three turns in Japanese: a forced call, an edit, a child workflow, an approval, a give-up."""

    def refund(order: str) -> str:
        """Refund an order."""
        return f"注文 {order} を返金しました。"

    agent = Agent(
        "support",
        tools=[refund],
        approve=["refund"],
        notes=[
            {"title": "返金の規則", "text": "30日以内。例外は [memory:1001]。\nキーワード: 返金"},
            {"title": "例外", "text": "セール品は対象外。[memory:1000] と [memory:4242] を参照。"},
        ],
        workflows={
            "main": [{"tool_name": "workflow_do", "arg": "check"}, {"tool_name": "reply"}],
            "check": [{"tool_name": "memory_read", "max_calls": 3}],
        },
    )
    read = call("memory_read", memory_id="memory:1000")
    edit = call(
        "subtool_do",
        subtool_name="/sys/bandit_schedule_memory_read",
        args_dict={"memory_id": "memory:1001", "times": 1, "prob": 1},
    )
    model = ScriptedModel(
        *("はい。", read, edit, "30日以内なら返金できます。"),
        *(read, call("refund", order="A-17"), "返金しました。"),
        otherwise="読みません。",
    )
    choices = {"thread": "support", "db": db, "model": model, "lang": "ja", "embeddings": "none"}
    agent.run("返金はできますか？", **choices)
    agent.run("注文 A-17 をお願いします。", **choices)
    agent.run(decision="allow", **choices)
    return agent.run("ありがとう。", **choices)


def turn(number, *events, picture=None):
    start = {"type": "turn_start", "counts": True, "message": f"Q{number}", "picture": picture}
    end = {"type": "turn_end", "score": None, "picture": picture}
    return [{"turn": number, **event} for event in (start, *events, end)]


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def reported(db, thread, folder):
    path = folder / "report.html"
    report(thread, path, str(db))
    return path


def contents_of(path):
    found = re.search(r'type="application/json">(.*?)</script>', path.read_text(encoding="utf-8"))
    return json.loads(found[1])
