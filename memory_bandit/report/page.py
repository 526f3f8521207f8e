"""Puts the contents, the styles and the scripts into one page."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from memory_bandit.displays.cleaning import cleaned
from memory_bandit.displays.maze import SHAPES
from memory_bandit.state import Json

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
    return files("memory_bandit.report").joinpath("assets", name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    """Only our own style and script apply, nothing is fetched, and no string can become HTML."""
    return (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
