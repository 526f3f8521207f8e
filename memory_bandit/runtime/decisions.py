"""A person's decision on a call that waits for approval."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from memory_bandit.errors import InputError
from memory_bandit.prompts import Wording
from memory_bandit.state import Json
from memory_bandit.storable import storable
from memory_bandit.tools.manuals import manual
from memory_bandit.tools.tool import Tool
from memory_bandit.validation import validated

HOW_TO_ANSWER = (
    'Answer "allow", "refuse", {"decision": "refuse", "reason": "..."} '
    'or {"decision": "edit", "args": {...}}.'
)


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid")

    decision: Literal["allow", "edit", "refuse"]
    args: Json | None = None
    reason: str = Field("", max_length=10_000)

    @model_validator(mode="after")
    def _args_go_with_edit(self) -> Self:
        if (self.decision == "edit") != (self.args is not None):
            raise ValueError("args are given with edit, and only with edit")
        return self


def read_decision(answer: Any, tool: Tool | None) -> Decision:
    given = {"decision": answer.strip().lower()} if isinstance(answer, str) else answer
    try:
        decision = validated(Decision, storable(given, depth=8))
    except ValueError as error:
        raise InputError(f"That is no decision ({error}). {HOW_TO_ANSWER}") from None
    if tool and decision.args is not None:
        check_edited_arguments(decision.args, tool)
    return decision


def check_edited_arguments(args: Json, tool: Tool) -> None:
    """A slip in an edit must not use the approval up."""
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(tool.parameters).iter_errors(args):
        right = manual(tool, Wording("en")).partition("\n")[0]
        raise InputError(f"The edit does not fit {right}: {error.message[:300]}")
