"""Writes text to a terminal as text."""

import json
import re
import sys

from memory_bandit.common.text import printable
from memory_bandit.errors import MemoryBanditError
from memory_bandit.settings import SETTINGS

_OPTIONS = {name: name.replace("_", "-") for name in (*SETTINGS, "db", "encoding")}
_OPTIONS["message"] = "input"
_NAMED_SETTING = re.compile(rf"`({'|'.join(_OPTIONS)})(?:=(\w+))?`")


def print_json(value: object) -> None:
    """Print one line of JSON. The escapes that `printable` adds are JSON's own."""
    is_utf8 = (sys.stdout.encoding or "utf8").lower().replace("-", "") == "utf8"
    print(printable(json.dumps(value, ensure_ascii=not is_utf8)))


def tell(text: str) -> None:
    """Print progress or an error to standard error."""
    print(printable(text), file=sys.stderr, flush=True)


def with_flags(advice: str) -> str:
    """Write the settings that our advice names, such as `max_calls`, as options."""

    def flag(found: re.Match[str]) -> str:
        return f"--{_OPTIONS[found[1]]} {found[2] or ''}".rstrip()

    return _NAMED_SETTING.sub(flag, advice)


def explain(error: BaseException) -> str:
    """Word an error for people. One that is not ours is shown as a bug."""
    from memory_bandit.common.redaction import redact

    if isinstance(error, MemoryBanditError):
        return with_flags(redact(str(error)))
    return redact(f"{type(error).__name__}: {error} (--debug shows the traceback)")
