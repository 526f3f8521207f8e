"""Which text, if any, the receipts would deliver to the user."""

from collections.abc import Sequence

from memory_bandit.history.items import joined
from memory_bandit.state import Obligation, Receipt
from memory_bandit.workflows.enforcement import matching_receipts


def with_text_beside_calls(
    obligation: Obligation, receipts: Sequence[Receipt]
) -> tuple[Obligation, list[Receipt]]:
    """Such text waits for the answer and opens it, unless a call that it spoke of has failed."""
    said = obligation["answer_prefix"]
    if obligation["text_with_calls"] and all(receipt["ok"] for receipt in receipts):
        said = joined(said, obligation["text_with_calls"])
    whole: list[Receipt] = [
        {**receipt, "text": joined(said, receipt["text"])} if "text" in receipt else receipt
        for receipt in receipts
    ]
    return {**obligation, "answer_prefix": said, "text_with_calls": ""}, whole


def answer_in(obligation: Obligation, receipts: Sequence[Receipt]) -> str:
    """Find the answer in the receipts. Under `reply OR a_tool` it may stand beside the call."""
    obligation, receipts = with_text_beside_calls(obligation, receipts)
    met = [
        receipt
        for receipt in matching_receipts(obligation, receipts)
        if receipt["name"] != "workflow_do"
    ]
    return (met[0].get("text") or obligation["answer_prefix"]) if met else ""
