"""Links, keywords and sentences, as they are written in a note's text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping

from memory_bandit.memory.note import Note, id_of, number_of

_TITLES = ("Mr", "Mrs", "Ms", "Dr", "St", "Prof", "e.g", "i.e", "vs")
_NO_TITLE = "".join(rf"(?<!\b{re.escape(title)}\.)" for title in _TITLES)
_END = re.compile(rf"(?<=[.!?]){_NO_TITLE}(?<!\b[A-Z]\.)\s+|(?<=[。！？])(?![」』）。！？])|\n")


def sentences_in(text: str) -> list[str]:
    return [sentence for part in _END.split(text) if (sentence := part.strip())]


# A mail's quoted lines and all below its header, code, and a quotation of whole sentences.
_OTHERS_WORDS = re.compile(
    r"""^[ \t]*[>＞].*
    | ^(?:-{2,}\ ?(?:original|forwarded)\ message|on\ .{1,200}wrote:$|from:\ .{0,200}@)(?s:.*)
    | ```(?s:.*?)(?:```|\Z) | (?P<quoted>"[^"]*"|“[^“”]*”|「[^「」]*」)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def own_words(message: str) -> list[str]:
    """Return the stretches of a message that its writer has not quoted from someone else."""
    edges = [0]
    for found in _OTHERS_WORDS.finditer(message):
        if not found["quoted"] or _END.search(found[0]):
            edges += found.span()
    return [message[a:b] for a, b in zip(edges[::2], [*edges[1::2], None], strict=True)]


MAX_KEYWORD = 100  # characters; anything longer is a sentence

# `[memory:1]`, and the lists that models write: `[memory:1, 2]`, `[memory:1, memory:2]`.
_LINK = re.compile(
    r"[\[［]\s*memory\s*[:：]\s*\d{1,12}(?:\s*[,、，]\s*(?:memory\s*[:：]\s*)?\d{1,12})*\s*[\]］]",
    re.IGNORECASE,
)
_LINK_LIKE = re.compile(r"\[(memory:[^\[\]\n]{1,60})\]", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_LABEL = r"(?:keywords?|キーワード)\**[ \t]*:"
_KEYWORDS = re.compile(
    rf"^[ \t>*#・-]*{_LABEL}(.*)|\[[ \t]*{_LABEL}([^\[\]\n]*)\]", re.IGNORECASE | re.MULTILINE
)
# The comma of a coordinate such as (4, 2) separates nothing.
_ONE_KEYWORD = re.compile(r"(?:\([-\d ,]*\)|[^,、])+")


def links_in(text: str) -> list[str]:
    numbers = (number for link in _LINK.findall(text) for number in _NUMBER.findall(link))
    return list(dict.fromkeys(id_of(int(number)) for number in numbers))


def misspelled_links(text: str) -> list[str]:
    """Return what is written like a link but names no number, such as `[memory:my_plan]`."""
    return [found[1] for found in _LINK_LIKE.finditer(text) if not _LINK.fullmatch(found[0])]


def relinked(text: str, new_ids: Mapping[str, str]) -> str:
    """Return the text with its links following notes that got another id."""

    def renumber(found: re.Match[str]) -> str:
        new_id = new_ids.get(id_of(int(found[0])))
        return str(number_of(new_id)) if new_id else found[0]

    return _LINK.sub(lambda link: _NUMBER.sub(renumber, link[0]), text)


def with_links_as(text: str, spelled: Callable[[str], str]) -> str:
    return _LINK.sub(lambda link: f"[{', '.join(map(spelled, links_in(link[0])))}]", text)


def keywords_in(text: str) -> list[str]:
    if ":" not in text and "：" not in text:  # most notes, and normalizing is slow
        return []
    lists = _KEYWORDS.findall(unicodedata.normalize("NFKC", text))
    return as_keywords(word for found in lists for word in _ONE_KEYWORD.findall("".join(found)))


def keywords_of(note: Note) -> list[str]:
    return as_keywords([*note.keywords, *keywords_in(note.text)])


def as_keywords(words: Iterable[str]) -> list[str]:
    """Return each keyword once, in one spelling: lower case, usual width, single spaces."""
    spaced = (" ".join(unicodedata.normalize("NFKC", word).lower().split()) for word in words)
    bare = (word.strip(" *`\"'[]「」").rstrip(".。") for word in spaced)
    return list(dict.fromkeys(word for word in bare if 0 < len(word) <= MAX_KEYWORD))


def ids_in(text: str) -> list[str]:
    return re.findall(r"memory:[0-9]{1,12}", text)
