"""Compacts the history: the one step at which the start of a request may change.

The older part becomes a summary, the rest is shortened, and a long turn's old results are set
aside, as is whatever still does not fit.
"""

from functools import partial

from memory_bandit.definition.declaring import to_declare
from memory_bandit.history.fitting import first_bytes, fitted
from memory_bandit.history.items import media_tokens, tokens, transcript
from memory_bandit.history.trimming import choose_cut, old_results, shortened
from memory_bandit.history.window import capacity, summary_threshold
from memory_bandit.runtime.asking.requests import plain_request, prepare
from memory_bandit.runtime.asking.summaries import summary_of
from memory_bandit.runtime.attachments import is_older, without_attachments
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.pad import pad_items
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import HistoryItem, State, Update
from memory_bandit.waiting import Waiting

# Of the room, the share that a history may fill after it was made to fit; the rest is for growth.
_FILL = 0.75
_LEAST_ROOM = 300
_OPENING = 60  # bytes of an old result that stay in view


def summarize(state: State, context: Context) -> Waiting[Update]:
    history, round_, must_fit = (
        state["history"],
        state["turn"]["round"],
        state["pressure"]["overflow"],
    )
    update, say = StateUpdate(state), wording(state)
    dialect = prepare(update, context)
    threshold = summary_threshold(update.state)
    fixed_size = plain_request(update.state, context, dialect, []).fixed_size
    room = max(int((capacity(update.state["model_facts"]) - fixed_size) * _FILL), _LEAST_ROOM)
    cut = choose_cut(history, round_, threshold, room if must_fit else None)

    # An earlier summary that is all there is to summarize is kept as it is.
    opening = [item for item in cut.older if item["kind"] == "summary"]
    text = ""
    if cut.gain:
        text = yield from summary_of(cut.older, min(threshold, room), update, context, dialect)
    if cut.gain and (text or must_fit):
        told = text or _set_aside(update, transcript(cut.older), room // 2)
        opening = [HistoryItem(kind="summary", round=0, text=say("harness.summary", text=told))]
    compacted = history
    if text or must_fit:
        kept = shortened([item for item in cut.kept if item["kind"] != "pad"], round_)
        compacted = [*opening, *pad_items(state, [], context), *kept]
    if tokens(compacted) > threshold // 2:
        compacted = _without_old_results(update, compacted, threshold)
    if must_fit:
        for goes in (is_older(compacted), bool):
            if media_tokens(compacted) > room * _FILL:
                compacted = without_attachments(compacted, say, goes)
        compacted = fitted(compacted, room, partial(_set_aside, update))
    if ok := bool(text) or must_fit or compacted != history:
        update.set(history=compacted)
        update.set(declared=to_declare(context.agent, update.state))

    before, after = tokens(history), tokens(update.state["history"])
    # After a failure, wait until there is more to gain.
    retry_above = 0 if text or must_fit or (ok and not cut.gain) else after + threshold // 2
    update.set(pressure={"overflow": False, "retry_above": retry_above, "fitted": after * must_fit})
    update.record(
        "summary", ok=ok, tokens_before=before, tokens_after=after, **context.notes_met.take()
    )
    return update.changes


def _without_old_results(
    update: StateUpdate, history: list[HistoryItem], threshold: int
) -> list[HistoryItem]:
    """Thin a long turn out. The calls stay, so the model still knows what it has done."""
    thinned = list(history)
    for index in old_results(history, update.state["turn"]["round"], threshold):
        item = thinned[index] = history[index].copy()
        # A short form says how to get the text again.
        item["text"] = item.get("short") or _set_aside(update, item["text"], _OPENING, "old_result")
    return thinned


def _set_aside(update: StateUpdate, text: str, shown: int, why: str = "set_aside") -> str:
    """Move a text to the ledger, so that forks have it and checkpoints do not."""
    counters = update.state["counters"]
    number, start = counters["set_aside"] + 1, first_bytes(text, shown)
    update.set(counters={**counters, "set_aside": number})
    update.record("set_aside", id=number, text=text)
    values = {"id": number, "start": start, "offset": len(start), "total": len(text)}
    return wording(update.state)(f"harness.{why}", **values)
