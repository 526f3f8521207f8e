"""What the dungeon tells the model, in `texts/<language>/dungeon.yaml`."""

from pathlib import Path

from memory_bandit import Wording

LANGUAGES = ("en", "ja")


def wording(lang: str) -> Wording:
    return Wording(lang, Path(__file__).parent / "texts")


def by_language(key: str) -> dict[str, str]:
    return {lang: wording(lang)(key) for lang in LANGUAGES}
