"""Changes a request that the provider has refused, so that the next one may pass."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from memory_bandit.errors import ModelError
from memory_bandit.history.media import PDF
from memory_bandit.history.window import after_overflow
from memory_bandit.models.chat import Answer
from memory_bandit.models.failures import ContextFullError, ProviderError, RejectedRequestError
from memory_bandit.models.request import Request
from memory_bandit.runtime.attachments import is_older, without_attachments
from memory_bandit.runtime.context import wording
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Attachment, Rung, no_usage

# Estimated tokens of history below which there is nothing left to take out.
SMALLEST_HISTORY = 400

log = logging.getLogger(__name__)


@dataclass
class RejectedRequests:
    """The refusals of one step. What they teach is kept only if a request then passes."""

    update: UpdateBuilder
    _unconstrained: dict[Rung, str] = field(default_factory=dict)  # with the server's sentence
    _about_files: str = ""

    def adjust_rejected_request(self, error: ProviderError, request: Request, size: int) -> None:
        """Take away what may have caused the error, or raise it."""
        if isinstance(error, RejectedRequestError) and request.constrains:
            self._stop_constraining("forced" if request.schema is None else "json", error.said)
        elif error.may_be_a_file and self._leave_out_files(isinstance(error, ContextFullError)):
            self._about_files = error.said
        elif isinstance(error, ContextFullError):
            self._make_room(error, size - request.fixed_size, size)
        else:
            raise error

    def report(self) -> None:
        if self._about_files:
            log.warning("Going on without attached files that were refused. %s", self._about_files)
        if said := self._unconstrained.get("json"):
            log.warning(
                "The server refuses to hold the model to a JSON schema. The thread goes on asking "
                "for JSON in words, which a small model may not keep to. (%s)",
                said,
            )

    def _stop_constraining(self, kind: Rung, said: str) -> None:
        facts = self.update.state["model_facts"]
        assert facts is not None
        self._unconstrained[kind] = said
        self.update.set(model_facts={**facts, "refused": [*facts["refused"], kind]})
        usage = no_usage()
        usage["model_calls"] = 1
        self.update.charge(Answer(usage, problem="rejected", detail=said), "act")

    def _leave_out_files(self, too_large: bool) -> bool:
        """Leave out the likeliest files, and tell whether there were any."""
        state, facts = self.update.state, self.update.state["model_facts"]
        assert facts is not None
        held = [item["attachments"] for item in state["history"] if "attachments" in item]
        suspects: list[Callable[[Attachment], bool]] = (
            [is_older(state["history"])]
            if too_large
            else [lambda one: bool(one["url"]), lambda one: one["mime_type"] == PDF]
        )
        for suspect in [*suspects, bool]:
            if any(suspect(one) for files in held for one in files):
                # So it was not the constraint that the server refused.
                refused = [kind for kind in facts["refused"] if kind not in self._unconstrained]
                self._unconstrained.clear()
                history = without_attachments(state["history"], wording(state), suspect)
                self.update.set(history=history, model_facts={**facts, "refused": refused})
                return True
        return False

    def _make_room(self, error: ContextFullError, history_size: int, size: int) -> None:
        state, facts = self.update.state, self.update.state["model_facts"]
        assert facts is not None
        if min(size, facts["ceiling"] or size) <= size - history_size + SMALLEST_HISTORY:
            cure = "Shorten the instructions, declare fewer tools, or choose another `model`."
            raise ModelError(f"{error} The history is not the cause. {cure}") from error
        self.update.set(
            model_facts=after_overflow(facts, size, error.window),
            compaction={**state["compaction"], "overflow": True},
        )
