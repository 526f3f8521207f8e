"""Asks the model, with as much pressure as the obligation's rung calls for."""

from langchain_core.messages import SystemMessage

from memory_bandit.errors import InputError
from memory_bandit.history.items import calls_of, model_item, to_messages
from memory_bandit.history.trimming import choose_cut
from memory_bandit.models.chat import ATTEMPTS, ask
from memory_bandit.models.request import Request
from memory_bandit.models.retry import ContextFullError
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.settings import ModelProtocol
from memory_bandit.state import Call, Json, Obligation, Receipt, State, Update
from memory_bandit.tools.calling import meant
from memory_bandit.tools.offer import declared_tools, owed_tools, why_unavailable
from memory_bandit.tools.tool import localized
from memory_bandit.workflows.entries import REPLY, owes


def call_model(state: State, context: Context) -> Update:
    obligation, round_ = state["obligation"], state["turn"]["round"]
    assert obligation is not None
    allowance = obligation["bandit"]["max_calls"] - obligation["calls"]
    attempts = min(ATTEMPTS, context.budget.before_request(state), max(allowance, 1))
    protocol: ModelProtocol = state["settings"]["protocol"]
    if obligation["rung"] == "json":
        protocol = "json"
    try:
        answer = ask(
            context.model(state["settings"]),
            _request(state, context, obligation, protocol),
            protocol,
            attempts=attempts,
            for_user=owes(obligation["bandit"], REPLY),
            on_text=context.on_text,
        )
    except ContextFullError:
        if not choose_cut(state["history"], round_, 0).gain:
            raise
        return {"pressure": {**state["pressure"], "overflow": True}}

    update = StateUpdate(state)
    update.set(
        obligation={**obligation, "calls": obligation["calls"] + answer.usage["model_calls"]}
    )
    item = answer.message and model_item(answer.message, round_, state["history"])
    update.charge(answer, "act", item["text"] if item else "")
    if item and (calls := calls_of(item)):
        update.add(item)
        update.set(calls=[_pending(call, state, context) for call in calls])
    elif item and (text := item["text"].strip()):
        # Text that is not owed goes to nobody, so it is spent along with its instruction.
        update.add(item if owes(obligation["bandit"], REPLY) else {**item, "short": ""})
        update.set(receipts=[Receipt(name=REPLY, ok=True, target=None, text=text)])
    return update.changes


def _request(
    state: State, context: Context, obligation: Obligation, protocol: ModelProtocol
) -> Request:
    say, toolbox, bandit = wording(state), context.agent.toolbox_of(state), obligation["bandit"]
    pressed = obligation["rung"] == "forced" or protocol == "json"
    if not owes(bandit, REPLY) and not owed_tools(toolbox, bandit):
        raise InputError(f"This thread owes {bandit['tool_name']}, which the agent no longer has.")
    if not pressed:
        tools = declared_tools(toolbox, bandit)
    else:  # with no tools to call, text is all that a model can give
        tools = [] if owes(bandit, REPLY) else owed_tools(toolbox, bandit)
    system = say("harness.system", instructions=localized(context.agent.instructions, say))
    return Request(
        [SystemMessage(system), *to_messages(state["history"], say("harness.filler"))],
        say,
        [toolbox.declaration(tool, say) for tool in tools],
        forced=pressed and bool(tools),
    )


def _pending(call: Json, state: State, context: Context) -> Call:
    toolbox = context.agent.toolbox_of(state)
    name, args = meant(toolbox, call["name"], call["args"])
    # Nobody is asked about a call that would be refused anyway.
    gated = name in context.agent.needs_approval and not why_unavailable(toolbox.tools[name], state)
    return Call(
        id=call["id"],
        called=call["name"],
        name=name,
        args=args,
        approval="needed" if gated else None,
    )
