"""States and contexts for testing one node at a time."""

from memory_bandit.agents.agent import Agent, definition_of
from memory_bandit.common.waiting import run_sync
from memory_bandit.nodes import begin_turn as begin_turn_node
from memory_bandit.nodes import call_model as call_model_node
from memory_bandit.nodes import check_rules as check_rules_node
from memory_bandit.nodes import enforce as enforce_node
from memory_bandit.nodes import run_tool as run_tool_node
from memory_bandit.nodes import summarize as summarize_node
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.new_thread import initial_state
from memory_bandit.settings import checked_settings
from memory_bandit.workflows.enforcement import fingerprint, new_obligation
from memory_bandit.workflows.entries import EntrySpec, as_stored

# Opening this fails, so a node that is given it and passes has used no database.
NO_DATABASE = "/dev/null/no.db"


def context(*, model=None, db=NO_DATABASE, settings=None, **agent):
    chosen = checked_settings({"seed": 0, **(settings or {})})
    return Context(definition_of(Agent(**agent)), chosen, "t", location=db, chat_model=model)


def bandit(tool_name="express_thought", **fields):
    return as_stored(EntrySpec(tool_name=tool_name, tools_name="default_tools")) | fields


def frame(workflow_id="workflow:main", **fields):
    blank = {"title": "", "remaining": [], "suspended": None, "owed": False, "failed": None}
    return {"workflow_id": workflow_id, **blank, **fields}


def owing(tool_name="express_thought", drawn=1, *, calls=0, rung="instruction", **fields):
    obligation = new_obligation(bandit(tool_name, **fields), drawn)
    return {**obligation, "calls": calls, "rung": rung, "instruction_current": True}


def pending(name, /, id="c1", approval=None, **args):
    return {"id": id, "called": name, "name": name, "args": args, "approval": approval}


def receipt(name, ok=True, target=None, args=None, result="", **fields):
    mark = {} if "text" in fields else {"fingerprint": fingerprint(name, args, result)}
    return {"name": name, "ok": ok, "target": target, **mark, **fields}


def state(context, turn=None, **changes):
    """In the first turn, inside the main workflow."""
    fresh = initial_state(context.agent, context.thread_settings(None), {})
    fresh["turn"] |= {"number": 1, "round": 1, "counts": True, **(turn or {})}
    return {**fresh, "stack": [frame()], **changes}


def of_type(events, kind):
    events = events["events"] if isinstance(events, dict) else events
    return [event for event in events if event["type"] == kind]


def _blocking(node):
    return lambda state, context: run_sync(node(state, context))


# The nodes that wait are generators.
begin_turn = _blocking(begin_turn_node.begin_turn)
call_model = _blocking(call_model_node.call_model)
check_rules = _blocking(check_rules_node.check_rules)
enforce = _blocking(enforce_node.enforce)
run_tool = _blocking(run_tool_node.run_tool)
summarize = _blocking(summarize_node.summarize)
