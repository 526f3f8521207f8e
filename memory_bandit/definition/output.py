"""The type that an agent's answers must have."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, PydanticUserError, RootModel, ValidationError

from memory_bandit.common.redaction import redact
from memory_bandit.errors import DefinitionError
from memory_bandit.state import Json
from memory_bandit.tools.schemas import portable, resolved, unpacked

_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*(?:```)?", re.DOTALL | re.IGNORECASE)
_MOST_PROBLEMS = 5


@dataclass(frozen=True)
class OutputType:
    model: type[BaseModel]
    schema: Json  # as the model is shown it

    @classmethod
    def of(cls, model: Any) -> Self:
        is_model = isinstance(model, type) and issubclass(model, BaseModel)
        if not is_model or issubclass(model, RootModel):
            raise DefinitionError(("output",), "must be a pydantic model with named fields")
        try:
            return cls(model, portable(model.model_json_schema()))
        except PydanticUserError as error:
            cause = error.message.splitlines()[0]
            raise DefinitionError(("output",), f"has no JSON schema: {cause}") from None

    def as_json(self, text: str) -> str:
        """Return the answer as fitting JSON text if it can be read so, and else without a fence."""
        bare = found[1] if (found := _FENCED.fullmatch(text.strip())) else text
        if not self.problems_with(bare):
            return bare
        # Claude is asked for a mapping as JSON text.
        opened = unpacked(bare, resolved(self.model.model_json_schema()))
        whole = json.dumps(opened, ensure_ascii=False)
        return bare if self.problems_with(whole) else whole

    def parsed(self, text: str | None) -> BaseModel | None:
        """Return the instance, or None for an answer from before the agent had this type."""
        if not text or self.problems_with(text):
            return None
        return self.model.model_validate_json(text)

    def problems_with(self, text: str) -> list[str]:
        try:
            self.model.model_validate_json(text)
        except ValidationError as error:
            return [
                ": ".join(filter(None, [".".join(map(str, one["loc"]))[:100], one["msg"][:300]]))
                for one in error.errors()[:_MOST_PROBLEMS]
            ]
        except Exception as error:  # a validator of the author's
            return [redact(f"{type(error).__name__}: {error}")[:300]]
        return []
