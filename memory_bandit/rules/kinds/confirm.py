"""`confirm`: the user must have said yes to this very call."""

import inspect
import json
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from memory_bandit.common.validation import check_parameters
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Json
from memory_bandit.rules.consent import is_plain_yes
from memory_bandit.rules.guard import Guard, Objections, Proposal, Question, Stage
from memory_bandit.rules.record import Record
from memory_bandit.rules.rule_kind import RuleKind, RuleSite

_LONGEST_QUESTION = 2000
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def _true_or_a_question(value: Any) -> Any:
    """Refuse a lone word, which is more likely a misspelt `true` than a question."""
    is_question = isinstance(value, str) and not re.fullmatch(r"\s*[A-Za-z]*\s*", value)
    if not (value is True or (is_question and len(value) <= _LONGEST_QUESTION)):
        raise ValueError(f"must be true, or a question of up to {_LONGEST_QUESTION:,} characters")
    if isinstance(value, str) and re.search(r"\bargs\.\w", value):
        raise ValueError("is the question to ask, and takes no condition")
    if isinstance(value, str) and any(":" in one for one in _PLACEHOLDER.findall(value)):
        raise ValueError("takes no formats; write `true`, and word the call under `describe`")
    return value


class Confirm(RuleKind):
    stage = Stage.CONFIRMATION
    reason_says_it_all = False

    confirm: Annotated[Literal[True] | str, BeforeValidator(_true_or_a_question)]
    accept: Callable[..., Any] = is_plain_yes

    _shown: dict[str, str]  # the arguments that the question names, and their validated names

    def bind(self, site: RuleSite) -> None:
        site.refuse_for_the_reply("confirm")
        given = ("message", "question")[: 1 + takes_the_question(self.accept)]
        check_parameters(self.accept, given, (*site.place, "accept"))
        names = [] if self.confirm is True else _PLACEHOLDER.findall(self.confirm)
        self._shown = {name: site.argument_named(name, site.tool, "confirm") for name in names}

    @property
    def watched(self) -> Sequence[str]:
        return ()

    def judge(self, action: Proposal, record: Record) -> Objections:
        if record.is_confirmed(action.name, action.arguments):
            return []
        question = self._question(action)
        return [Question(action.say("rules.unconfirmed", question=question), question)]

    def _question(self, action: Proposal) -> str:
        """Word the question. No argument is left out, whatever the author's text names."""
        args = action.args
        if self.confirm is True:
            return plain_question(action.name, args, action.description(), action.say)
        text = _PLACEHOLDER.sub(lambda found: _bare(args.get(self._shown[found[1]])), self.confirm)
        rest = {name: value for name, value in args.items() if name not in self._shown.values()}
        return f"{text.strip()} ({_listed(rest)})" if rest else text.strip()

    def describe(self, tool: str | None, say: Wording) -> str:
        return say("rules.confirm", tool=tool)


def takes_the_question(accept: Callable[..., Any]) -> bool:
    """Return whether a second parameter is required, or is named `question`."""
    try:
        parameters = [*inspect.signature(accept).parameters.values()][1:2]
    except ValueError:  # some built-in functions do not tell
        return False
    return any(
        one.kind <= one.POSITIONAL_OR_KEYWORD
        and (one.default is one.empty or one.name == "question")
        for one in parameters
    )


def plain_question(tool: str, args: Json, description: str | None, say: Wording) -> str:
    if description:
        return say("rules.described_question", description=description)
    return say("rules.question", call=f"{tool}({_listed(args)})")


def _listed(args: Json) -> str:
    return ", ".join(f"{_bare(name)}={_quoted(value)}" for name, value in args.items())


def _quoted(value: Any) -> str:
    """Write a value on one line, with nothing in it that could hide or reorder text."""
    written = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() or c == "　" else json.dumps(c)[1:-1] for c in written)


def _bare(value: Any) -> str:
    return _quoted(value)[1:-1] if isinstance(value, str) else _quoted(value)


class OwnQuestion(Guard):
    """For a tool that words its own question, from what the call would do."""

    stage = Stage.CONFIRMATION
    keyword = "confirm"

    def __init__(self, accept: Callable[..., bool]) -> None:
        self.accept = accept

    def judge(self, action: Proposal, record: Record) -> Objections:
        if record.is_confirmed(action.name, action.arguments) or not (text := action.question()):
            return []
        return [Question(action.say("rules.unconfirmed", question=text), text)]
