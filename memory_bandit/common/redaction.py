"""Keeps keys and passwords out of text that is stored or shown."""

import json
import os
import re
from functools import cache

_SECRET_NAME = re.compile(
    "((?:API|SECRET|ACCESS|PRIVATE)_?KEY|_TOKEN|_SECRET|PASSWORD)$", re.IGNORECASE
)
_SHORTEST_SECRET = 12  # shorter values are placeholders, and may be ordinary words


@cache
def _names_a_secret(variable: str) -> bool:
    return bool(_SECRET_NAME.search(variable))


def redact(text: str) -> str:
    """Return the text without the keys and passwords that the environment holds."""
    if len(text) < _SHORTEST_SECRET:
        return text
    for name in filter(_names_a_secret, os.environ):
        if len(secret := os.environ[name]) >= _SHORTEST_SECRET:
            for spelling in (secret, repr(secret)[1:-1], json.dumps(secret)[1:-1]):
                text = text.replace(spelling, f"[{name}]")
    return text
