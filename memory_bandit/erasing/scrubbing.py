"""Takes words out of a thread's events and state: out of what was said, and nothing else."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Interrupt

from memory_bandit.common.storable import ERASED
from memory_bandit.erasing.words import Words
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments, Json, values_in
from memory_bandit.storage.requests import rewritten_request
from memory_bandit.workflows.entries import MESSAGE

# The keys under which people, the model and tools speak. Some are those of older formats.
_SAID = frozenset(
    """text short written message result returned reply reason reasons question remark stopped
    problem detail missed failed notice answer answer_prefix text_with_calls said beside pad content
    artifact args arguments validated asked shown description help rule_check __error__
    data to_tell stop described changed_from quote uncovered
    __interrupt__ __resume__""".split()  # noqa: SIM905
)
_WITH_FIXED_KEYS = ("args", "arguments", "validated", "asked", "shown", "pad")
# Changing these would change what the thread does. If they hold the words, the thread is named.
_WORLD = frozenset({"world", "_world", "options", "picture", "system", "places"})
_AUTHORS = frozenset({"schedule", "bandit", "remaining", "policy", "settings", "learning"})
_NOTE_LINE = r"\[[^\n]*?:\d+\] .*"
# The parts of a briefing that we have put beside the task's own text.
_OURS_IN_A_BRIEFING = re.compile(
    rf"(<(?:profile|core|plan|scratchpad)>(?s:.*)</\w+>|^{_NOTE_LINE})", re.MULTILINE
)
_QUOTED = re.compile(r'(?P<call>\{"call": .*)|(?<=["「]).+(?=["」])')
_DATE_LINE = re.compile(r"\A.*\d{4}-\d\d-\d\d.*")


class Scrubber:
    """Gives copies of stored values. It learns from `events` which texts are the author's."""

    def __init__(self, words: Words, events: Sequence[Json] = (), lang: str = "en") -> None:
        self.words, self._say = words, Wording(lang)
        self.found: set[str] = set()
        self.leaves_some = False  # in the world, the schedule or the author's own texts
        draws = [one for one in events if one["type"] == "draw"]
        names = {one["name"] for one in events if re.search("[_/]", one.get("name", ""))}
        reasons = {rule["reason"] for one in events for rule in one.get("policy", ())}
        self._kept = _longest_first({*names, *(one for one in reasons if " " in one)})
        fixed = (v for one in draws for v in values_in([one.get("args"), one["arg"]]))
        self._fixed = _longest_first(part for one in fixed for part in str(one).split(MESSAGE))
        self._messages = {" ".join(one["message"].split()) for one in events if one.get("message")}
        staying = _kept_messages(events, words.erased_ids) if words.plain else ()
        self._in_notes = _longest_first(one for one in staying if words.take_out(one) != one)
        self._secret = replace(words, plain=frozenset())
        self.text = cache(lambda text: self._without(text, self._kept))

    def _without(self, text: str, kept: Sequence[str]) -> str:
        """A message that stays as a note keeps its ordinary words here, as it does there."""
        if theirs := [one for one in self._in_notes if one in text]:
            text = self._secret.take_out(text, self.found, kept)
        return self.words.take_out(text, self.found, [*theirs, *kept])

    def event(self, event: Json) -> Json:
        match event:
            case {"type": "draw" | "schedule" | "workflow_push"}:
                self._leave(event.get("title") if event["type"] == "schedule" else None)
                entry = event.get("bandit", event)
                self._leave(entry.get("aux_prompt") if entry.get("by_model") else None)
                return event
            case {"type": "instruction"}:
                return event | {"text": self._instruction(event["text"])}
            case {"type": "turn_start"}:
                return self._fields(event) | {"briefing": self._briefing(event["briefing"])}
            case {"type": "approval"}:
                return self._approval(event)
        return self.call(event) if "args" in event else self._fields(event)

    def call(self, call: Json) -> Json:
        """Mark the arguments that change, so that no rule takes them as they now stand."""
        by_harness = call.get("by") == "harness" or call.get("id", "") is None
        new = self._fields(call)
        if by_harness:  # only the message in its arguments is not the author's
            own = self._with_message(call["args"])
            spared = [key for key in call["args"] if own[key] == call["args"][key]]
            for key in filter(call.__contains__, ("validated", "shown")):
                changes = own != call["args"]
                new[key] = {
                    k: new[key][k] if changes and k not in spared else v
                    for k, v in call[key].items()
                }
            new["args"] = own
        old, now = Arguments.in_event(call), Arguments.in_event(new)
        erased = {name for name in old.shown if old.shown[name] != now.shown.get(name)} | old.erased
        erased |= old.digests.keys() if new["args"] != call["args"] else set()
        if erased and "called" not in call:
            digests = {name: one for name, one in old.digests.items() if name not in erased}
            new |= {"erased_args": sorted(erased), "digests": digests}
        return new

    def field(self, key: str, value: Any) -> Any:
        if key in _WORLD:
            self._leave([*value.values()] if isinstance(value, dict) else value)
        if key in _WORLD or key in _AUTHORS:
            return value
        match key, value:
            case "fingerprint", _:  # these are digests of what was said
                return ":"
            case "seen", list() | dict():
                return type(value)()
            case "calls", list():
                return [self._waiting(one) if "called" in one else self.call(one) for one in value]
            case "request", dict():
                return rewritten_request(value, self._said)
            case "messages", [str(), *_]:
                return self._said(value)
            case "delegated" | "confirms", list():
                return [*map(self.call, value)]
            case "asks", {"kind": "approval"}:
                return self._fields(value) | {"shown": self._approval(value["shown"])}
            case "__interrupt__" | "__resume__", list() | tuple():
                return type(value)(self.field(key, one) for one in value)
            case "__interrupt__", Interrupt(value={"type": "approval" | "budget" | "stop"}):
                return replace(value, value=self._approval(value.value))
            case "__resume__" | "answer", {"decision": _}:
                return self._fields(value) | {"id": None}
            case "content", list():
                return [
                    self.field("args", one) | {"type": one["type"]}
                    if isinstance(one, dict)
                    else self._said(one)
                    for one in value
                ]
            case _, dict() if key in _WITH_FIXED_KEYS:
                return {name: self._said(one) for name, one in value.items()}
        return self._said(value) if key in _SAID else self._within(value)

    def _fields(self, value: Json) -> Json:
        return {key: self.field(key, one) for key, one in value.items()}

    def _within(self, value: Any) -> Any:
        match value:
            case {"kind": str(), "round": _, "text": _}:
                return self._history_item(value)
            case dict():
                return self._fields(value)
            case list() | tuple():
                return type(value)(map(self._within, value))
            case BaseMessage(type="system"):
                self._leave(value.text)
            case BaseMessage(additional_kwargs={"from_task": True}):
                return value.model_copy(update={"content": self._briefing(value.text)})
            case BaseMessage():
                return value.model_copy(update=self._fields(dict(value)))
        return value

    def _said(self, value: Any) -> Any:
        match value:
            case str():
                return self.text(value)
            case int() | float() if not isinstance(value, bool):
                written = str(value).removesuffix(".0")
                return value if self.text(written) == written else ERASED
            case dict():
                return {self._said(key): self._said(one) for key, one in value.items()}
            case list() | tuple():
                return type(value)(map(self._said, value))
            case Interrupt():
                return replace(value, value=self._said(value.value))
        return value

    def _approval(self, shown: Json) -> Json:
        """Scrub an approval, and drop its id if the arguments change, since it is their digest."""
        new = self.call(shown) if "decision" in shown else self._fields(shown)
        return (
            new
            if all(new.get(key) == shown.get(key) for key in ("args", "asked"))
            else new | {"id": ERASED}
        )

    def _with_message(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._with_message(one) for key, one in value.items()}
        if isinstance(value, list):
            return [*map(self._with_message, value)]
        if not isinstance(value, str) or (value in self._fixed and value not in self._messages):
            return value
        around = [one for one in self._fixed if value.startswith(one) or value.endswith(one)]
        return self._without(value, () if value in self._messages else around)

    def _waiting(self, call: Json) -> Json:
        """Scrub a pending call, and stop it if its arguments change."""
        new = self.call(call)
        if "child" not in call:
            stop = {"approval": None, "stopped": self._say("memory.call_erased")}
            return new if new["args"] == call["args"] else new | stop
        if (asks := new["child"].get("asks")) == call["child"].get("asks"):
            return new
        if asks["kind"] == "interrupt":  # which ends in a digest of the question
            asks["moment"] = asks["moment"].partition(" ")[0]
        if asks["kind"] == "approval":  # the child has dropped that call
            del new["child"]["asks"]
            new["approval"] = None
        return new

    def _history_item(self, item: Json) -> Json:
        """Scrub a history item. Reasoning and signatures are dropped, as they may hide the text."""
        scrub = {"instruction": self._instruction, "briefing": self._briefing}.get(item["kind"])
        if scrub:
            return item | {key: scrub(item[key]) for key in ("text", "short") if key in item}
        new = self._fields(
            {k: v for k, v in item.items() if k not in ("message", "origin", "prefix")}
        )
        if item["kind"] == "model":
            calls = item.get("message", {}).get("tool_calls")
            return new | {"message": {"tool_calls": self._within(calls)} if calls else {}}
        return new | {key: item[key] for key in item.keys() & {"message"}}

    def _instruction(self, text: str) -> str:
        """Scrub what it quotes: the user's sentences, a call, or the notes in a briefing."""

        def scrubbed(quoted: re.Match[str]) -> str:
            is_said = quoted["call"] or any(quoted[0] in one for one in self._messages)
            return self.text(quoted[0]) if is_said else quoted[0]

        return re.sub(_NOTE_LINE, lambda line: self.text(line[0]), _QUOTED.sub(scrubbed, text))

    def _briefing(self, text: str) -> str:
        parts = _OURS_IN_A_BRIEFING.split(text)
        self._leave(_DATE_LINE.sub("", parts[0]))
        parts[1::2] = map(self.text, parts[1::2])
        return "".join(parts)

    def _leave(self, value: Any) -> None:
        if value and not self.leaves_some:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            self.leaves_some = self.words.take_out(text) != text


def _kept_messages(events: Sequence[Json], erased_ids: frozenset[str]) -> Iterator[str]:
    message = ""
    for event in events:
        message = event.get("message") or "" if event["type"] == "turn_start" else message
        notes = event.get("notes_written") if event.get("name") == "/sys/keep_message" else None
        if notes and erased_ids and erased_ids.isdisjoint(notes):
            yield message


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(filter(None, set(texts)), key=len, reverse=True)
