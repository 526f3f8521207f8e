"""All wording for the model: Jinja templates in `<language>/<topic>.yaml`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast

import yaml
from jinja2 import Environment, StrictUndefined, Template

from memory_bandit.common.validation import validated
from memory_bandit.errors import KeyPath

LANGUAGES = ("en", "ja")

_OWN_FOLDER = Path(__file__).parent
_JINJA = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


# One text for every language, or a text for each.
Text = str | Mapping[str, str]


@dataclass(frozen=True)
class Wording:
    """Texts in one language, from Jinja templates in `<folder>/<lang>/<topic>.yaml`.

    `say("maze.wall", side="up")` renders the key `wall` of `maze.yaml`. A missing variable raises.

    Attributes:
        lang: The language, such as `view.lang`.
        folder: Where the files are. A topic that it lacks is looked up among the harness's own.
    """

    lang: str
    folder: Path | None = None

    def __call__(self, key: str, /, **values: object) -> str:
        return _template(self, key).render(values).strip()

    def data(self, key: str) -> Any:
        """Return the list or mapping under a key, as it is written."""
        topic, *path = key.split(".")
        found = _topic(self.lang, topic, self.folder)
        for step in path:
            found = found[step]
        return found


def localized(text: "Text | Callable[[Wording], str]", say: Wording) -> str:
    """Choose a text's language. A mapping that lacks it gives its first."""
    if isinstance(text, Mapping):
        return text.get(say.lang, next(iter(text.values()), ""))
    return text if isinstance(text, str) else text(say)


def checked_text(given: object, place: KeyPath) -> Text:
    kind: Any = dict[Literal["en", "ja"], str] if isinstance(given, Mapping) else str
    return cast(Text, validated(kind, given, place))


def in_every_language(key: str) -> dict[str, str]:
    return {lang: Wording(lang)(key) for lang in LANGUAGES}


def is_harness_wording(text: str, lang: str) -> bool:
    return text in _plain_wordings(lang)


@cache
def _plain_wordings(lang: str) -> frozenset[str]:
    topics = (_topic(lang, file.stem, None) for file in (_OWN_FOLDER / lang).glob("*.yaml"))
    values = (value for topic in topics for value in topic.values())
    return frozenset(value.strip() for value in values if isinstance(value, str))


@cache
def _topic(lang: str, topic: str, folder: Path | None) -> Any:
    if not (file := Path(folder or _OWN_FOLDER, lang, f"{topic}.yaml")).exists():
        file = _OWN_FOLDER / lang / f"{topic}.yaml"
    return yaml.load(file.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def _template(say: Wording, key: str) -> Template:
    return _JINJA.from_string(say.data(key))
