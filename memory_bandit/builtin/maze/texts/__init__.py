"""What the maze tells the model, in `<language>/maze.yaml`."""

from pathlib import Path

from memory_bandit import Wording

LANGUAGES = ("en", "ja")
_FOLDER = Path(__file__).parent


def wording(lang: str) -> Wording:
    return Wording(lang, _FOLDER)


def by_language(*keys: str) -> dict[str, str]:
    return {lang: "\n".join(map(wording(lang), keys)) for lang in LANGUAGES}
