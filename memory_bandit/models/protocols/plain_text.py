"""Writes a conversation's calls and results out, for a model that is given no tools."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage

from memory_bandit.models.request import Request, from_user, media_in


def in_plain_text(
    request: Request, written: Callable[[BaseMessage], str], guide: str = ""
) -> Request:
    """Return the request in strictly alternating roles, with `guide` in its system message."""
    system = [one.text for one in request.messages if isinstance(one, SystemMessage)]
    spoken = [one for one in request.messages if not isinstance(one, SystemMessage)]
    opening = "\n\n".join([*system, guide]).strip()
    flat: list[BaseMessage] = [SystemMessage(opening)] if opening else []
    for by_model, group in groupby(spoken, lambda message: isinstance(message, AIMessage)):
        run = list(group)
        text = "\n\n".join(map(written, run))
        flat.append(AIMessage(text) if by_model else from_user(text, media_in(*run)))
    return replace(request, messages=flat, tools=(), prefix="")
