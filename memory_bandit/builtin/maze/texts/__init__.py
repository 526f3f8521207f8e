"""What the maze tells the model, in `<language>/maze.yaml`."""

from pathlib import Path

from memory_bandit import Wording

LANGUAGES = ("en", "ja")
_FOLDER = Path(__file__).parent


def wording(lang: str) -> Wording:
    return Wording(lang, _FOLDER)


def by_language(key: str) -> dict[str, str]:
    return {lang: wording(lang)(key) for lang in LANGUAGES}
