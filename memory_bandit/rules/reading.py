"""Builds the record from a ledger's events."""

from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any

from memory_bandit.common.storable import ERASED
from memory_bandit.common.tool_names import READ_PART
from memory_bandit.migrations.events import migrated_event
from memory_bandit.rules.arguments import Arguments, Json, written_out
from memory_bandit.rules.record import Attempt, Message, Record, Text

# Takes a tool's name and the arguments as given. Older ledgers hold no others.
Validate = Callable[[str, Any], Arguments]


class RecordReader:
    def __init__(self, validate: Validate, built_in: Container[str] = ()) -> None:
        self._built_in = built_in
        self.record = Record()
        self._validate = validate
        self._previous: Json = {}
        self._cut_results: dict[int, Text] = {}  # their first parts, by the ids of their texts

    def read(self, stored: Json) -> None:
        event, record = migrated_event(stored, self._previous, self._validate), self.record
        self._previous = event
        record.notes.follow(event)
        match event["type"]:
            case "turn_start":
                self._begin_turn(event)
            case "draw" if event["hits"] and event["aux_prompt"] and not event.get("by_model"):
                record.texts.append(Text("author", event["aux_prompt"]))
            case "model" if event["purpose"] == "act":
                record.texts_seen = len(record.texts)
            case "approval":
                self._take_decision(event)
            case "tool":
                self._take_attempt(event)
            case "reply":
                record.messages.append(Message("assistant", event["text"], event["turn"]))
                record.question = event if "confirms" in event else None
                record.visit_that_waits = event.get("visit", "")
            case "notice":
                record.visit_that_waits = event.get("visit", "")
            case "held":
                self._take_message(event["text"], event["turn"])
            case "withheld":
                record.withheld.add(event["text"])

    def _begin_turn(self, event: Json) -> None:
        record = self.record
        question, record.question, record.visit_that_waits = record.question, None, ""
        if question and event.get("confirmed"):  # for rules, the turn that asked goes on
            for call in question["confirms"]:
                record.confirm(call["name"], Arguments.in_event(call))
        else:
            record.begin_turn(retry=bool(event.get("retry")))
        record.question_was_dropped = bool(question and not event.get("confirmed"))
        record.policy = event.get("policy", record.policy)
        if event.get("new_visit"):
            record.begin_visit()
        for earlier in event.get("handed_over", ()):
            if earlier["role"] in ("user", "assistant"):
                record.messages.append(Message(earlier["role"], earlier["text"], 0))
            if earlier["role"] != "assistant":
                record.texts.append(Text(earlier["role"], earlier["text"]))
        if event["briefing"]:
            record.texts.append(Text("author", event["briefing"], is_ours=True))
        if message := event["message"]:
            record.withheld.discard(message)
        if message and not (event.get("retry") or event.get("held")):
            self._take_message(message, event["turn"])

    def _take_message(self, text: str, turn: int) -> None:
        self.record.messages.append(Message("user", text, turn))
        self.record.texts.append(Text("user", text))

    def _take_decision(self, event: Json) -> None:
        self.record.visit_that_waits = ""
        if event["decision"] == "refuse":
            self.record.refuse(event["name"], Arguments.in_event(event))
        elif "thread" not in event:
            self.record.approve(event["name"], Arguments.in_event(event))
        said = written_out(event["args"]) if event["decision"] == "edit" else event["reason"]
        if said:
            self.record.texts.append(Text("user", said))

    def _take_attempt(self, event: Json) -> None:
        for one in filter(has_acted, event.get("delegated", ())):
            self.record.add(*_attempt(one | {"turn": event["turn"]}, "", one["thread"]))
        has_result = event["outcome"] in ("ok", "failed")
        result: Any = event.get("returned", event["result"]) if has_result else ""
        attempt, arguments = _attempt(event, result)
        self.record.add(attempt, arguments, event.get("overlapped", ()))
        if attempt.outcome == "stopped":
            return
        asked = written_out(event["args"]) if event["by"] == "model" else ""
        is_ours, is_erased = attempt.name in self._built_in, bool(asked and arguments.erased)
        if asked and attempt.outcome != "failed":
            keeps = not is_ours and event.get("kind") != "read_only"
            self.record.texts.append(Text("model", asked, hides_a_value=is_erased and keeps))
        shown = Text("tool", result[: event.get("cut_at")], asked, attempt.name, is_ours)
        if "cut_at" in event:
            self._cut_results[event["id"]] = shown
        elif attempt.name == READ_PART and attempt.outcome == "ok":  # it shows another's result
            first_part = self._cut_results.get(attempt.args["text_id"], shown)
            shown = replace(first_part, text=result, is_ours=True)
        if result:
            self.record.texts.append(shown)


def has_acted(event: Json) -> bool:
    return event["outcome"] in ("ok", "unknown") or bool(event.get("may_have_acted"))


def _attempt(event: Json, result: str, thread: str | None = None) -> tuple[Attempt, Arguments]:
    arguments, acted = Arguments.in_event(event), event.get("may_have_acted", False)
    erased = ["args"] * bool(arguments.erased) + ["result"] * (ERASED in result)
    details = event["turn"], event["outcome"], acted, thread, tuple(erased)
    return Attempt(event["name"], arguments.shown, result, *details), arguments
