"""All wording for the model: Jinja templates in `<language>/<topic>.yaml`."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from jinja2 import Environment, StrictUndefined, Template

LANGUAGES = ("en", "ja")

_JINJA = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


@dataclass(frozen=True)
class Wording:
    """`say("maze.wall", side="up")` renders the key `wall` of this language's `maze.yaml`."""

    lang: str

    def __call__(self, key: str, /, **values: object) -> str:
        return _template(self.lang, key).render(values).strip()

    def data(self, key: str) -> Any:
        """The list or mapping under a key, as written."""
        topic, *path = key.split(".")
        found = _topic(self.lang, topic)
        for step in path:
            found = found[step]
        return found

    def owns(self, text: str) -> bool:
        """Whether the text is one of the wordings, and so no author's or model's."""
        return text in _plain_wordings(self.lang)


@cache
def _plain_wordings(lang: str) -> frozenset[str]:
    names = (file.name for file in (files(__name__) / lang).iterdir())
    topics = (_topic(lang, name.removesuffix(".yaml")) for name in names if name.endswith(".yaml"))
    values = (value for topic in topics for value in topic.values())
    return frozenset(value.strip() for value in values if isinstance(value, str))


@cache
def _topic(lang: str, topic: str) -> Any:
    text = (files(__name__) / lang / f"{topic}.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def _template(lang: str, key: str) -> Template:
    return _JINJA.from_string(Wording(lang).data(key))
