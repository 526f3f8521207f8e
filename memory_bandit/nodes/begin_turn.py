"""Starts a turn: takes the user's message, briefs the model and names the workflow."""

from dataclasses import replace

from langchain_core.messages import AIMessage, HumanMessage

from memory_bandit.errors import InputError, closest
from memory_bandit.history.trimming import aged
from memory_bandit.nodes.abandoning import abandon_turn
from memory_bandit.nodes.context import Context, view_of, wording
from memory_bandit.nodes.draft import Draft
from memory_bandit.nodes.opening import opening_state, write_starting_notes
from memory_bandit.nodes.perceiving import perceive
from memory_bandit.plain import plain
from memory_bandit.state import Entry, State, Update
from memory_bandit.tasks.protocol import Briefing
from memory_bandit.workflows.ids import workflow_id


def begin_turn(state: State, context: Context) -> Update:
    draft = Draft(state)
    if "format" not in state:
        draft.set(**opening_state(context.agent, state["settings"], state.get("options", {})))
        draft.set(notes=write_starting_notes(draft.state, context))
    if draft.state["turn"]["open"]:
        abandon_turn(draft, context)
    last = draft.state["turn"]
    message = _hear(draft) or last["message"]
    draft.set_turn(
        open=True,
        round=last["round"] + 1,
        message=message,
        met=[],
        privileged_used=[],
        children=0,
        calls_before=draft.state["usage"]["model_calls"],
        missed=None,
    )
    briefing = next_briefing(draft.state, context)
    workflow = _known_workflow(briefing.workflow, draft.state)
    draft.set_turn(number=last["number"] + briefing.counts, counts=briefing.counts)
    draft.set(status="running", reason=None, reply=None, entering=workflow)
    briefing, perceived = perceive(draft, context, briefing)
    text = _brief(draft, briefing)
    draft.record(
        "turn_start",
        workflow=workflow,
        counts=briefing.counts,
        message=message,
        briefing=text,
        picture=context.agent.task.progress(plain(draft.state["world"])).picture,
    )
    if perceived:
        draft.record("perception", **perceived)
    return draft.update


def next_briefing(state: State, context: Context) -> Briefing:
    return context.agent.task.brief(replace(view_of(state), turn=state["turn"]["number"] + 1))


def _hear(draft: Draft) -> str | None:
    """The user's new message. A conversation handed to a new thread becomes its history."""
    messages = draft.state.get("messages", [])
    ids = [message.id for message in messages]
    heard = draft.state["heard"]
    new = messages[ids.index(heard) + 1 :] if heard and heard in ids else messages
    if not new:
        return None
    draft.set(heard=ids[-1])
    if heard is None and not draft.state["history"]:
        answered = max((i + 1 for i, m in enumerate(new) if isinstance(m, AIMessage)), default=0)
        for earlier in new[:answered]:
            if isinstance(earlier, HumanMessage) and earlier.text:
                draft.add(Entry(kind="user", round=0, text=plain(earlier.text)))
            elif isinstance(earlier, AIMessage) and earlier.text:
                draft.add(Entry(kind="model", round=0, text=plain(earlier.text), message={}))
        new = new[answered:]
    return plain("\n\n".join(m.text for m in new if isinstance(m, HumanMessage))) or None


def _known_workflow(name: str, state: State) -> str:
    known = state["schedule"]["workflows"]
    if (found := workflow_id(name)) not in known:
        nearest = closest(found, known)
        raise InputError(f"The task asked for {found}, which does not exist; is it {nearest}?")
    return found


def _brief(draft: Draft, briefing: Briefing) -> str:
    state = draft.state
    round_, message = state["turn"]["round"], state["turn"]["message"]
    draft.set(history=aged(state["history"], round_))
    text: str = plain(wording(state)("harness.briefing", text=briefing.text, pad=state["pad"]))
    if text:
        short = briefing.text if briefing.short is None else briefing.short
        draft.add(Entry(kind="briefing", round=round_, text=text, short=plain(short)))
    if message:
        draft.add(Entry(kind="user", round=round_, text=message))
    return text
