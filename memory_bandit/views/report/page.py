"""Build the report as one HTML page, and write it to a file."""

import os
from base64 import b64encode
from contextlib import suppress
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from secrets import token_hex

from jinja2 import Environment, StrictUndefined

from memory_bandit.common.files import private
from memory_bandit.errors import InputError
from memory_bandit.state import Json
from memory_bandit.views.notebook.cleaning import cleaned
from memory_bandit.views.notebook.maze import SHAPES

_STYLES = ("base", "header", "replay", "timeline", "charts", "notes")
# Joined in this order into one module, so that each sees the names of the others.
_SCRIPTS = (
    "dom", "values", "ledger", "maze", "stage", "events", "timeline", "player", "address",
    "charts", "schedule", "rules", "children", "notes", "main",
)  # fmt: skip


def render_page(contents: Json) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["grouped"] = "{:,}".format
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    template = environment.from_string(_asset("page.html"))
    return template.render(
        data=cleaned(contents),
        style=style,
        script=script,
        policy=_policy(style, script),
        pieces=SHAPES,
    )


def _asset(name: str) -> str:
    return files("memory_bandit.views.report").joinpath("assets", name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    """Return the content security policy: only our own style and script, and no fetching."""
    return (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def write_page(path: Path, page: str) -> None:
    # The suffix keeps a slip of the shell's completion from replacing a database or an agent file.
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {path}: a report's name must end in .html.")
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".mbw-report-{token_hex(4)}")
    try:
        with open(partial, "xb", opener=private) as file:
            file.write(page.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except FileNotFoundError as error:
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.") from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()
