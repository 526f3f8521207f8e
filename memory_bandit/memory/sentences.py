"""Cuts English and Japanese text into sentences, each exactly as it was written."""

import re

_TITLES = ("Mr", "Mrs", "Ms", "Dr", "St", "Prof", "e.g", "i.e", "vs")
_NO_TITLE = "".join(rf"(?<!\b{re.escape(title)}\.)" for title in _TITLES)
_END = re.compile(rf"(?<=[.!?]){_NO_TITLE}(?<!\b[A-Z]\.)\s+|(?<=[。！？])(?![」』）。！？])|\n")


def sentences_in(text: str) -> list[str]:
    return [sentence for part in _END.split(text) if (sentence := part.strip())]
