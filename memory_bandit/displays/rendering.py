"""Fills a display's template. Whatever is filled in is escaped, and has no key in it."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from memory_bandit.displays.cleaning import cleaned
from memory_bandit.displays.maze import SHAPES


def rendered(name: str, **values: Any) -> str:
    return _environment().get_template(f"{name}.html").render(cleaned(values), shapes=SHAPES)


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("memory_bandit.displays"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
