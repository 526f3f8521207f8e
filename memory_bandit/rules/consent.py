"""Tells a plain yes from everything else. A message that says anything more is no plain yes."""

import re
import unicodedata

_LONGEST = 200

_THAT = r"(?:it|that|this|them|these|those|everything|all(?: of (?:it|that|them))?)"
_THING = r"the (?:above|changes?|details|update|request)"
_YES = [
    r"y|yes|yeah|yep|yup|sure|ok|okay|absolutely|certainly|definitely|of course|please do",
    r"confirm(?:ed)?|correct|approved?|agreed|i agree",
    rf"(?:i )?(?:confirm|approve) (?:{_THAT}|{_THING})|i (?:confirm|approve)",
    rf"(?:you (?:can|may) |lets |id like to |i would like to )?"
    rf"(?:go ahead(?: and (?:proceed|do it))?|proceed|do (?:it|that|so))"
    rf"(?: with (?:{_THAT}|{_THING}))?",
    r"はい|ええ|うん|オーケー|オッケー|どうぞ|(?:了解|承知)(?:です|しました)?",
    r"(?:それで|その内容で|そのまま)?"
    r"(?:(?:お願い|おねがい)(?:します|いたします|致します)?|(?:進めて|実行して)(?:ください|下さい)?)",
]
# These may come with a yes. Alone they are no answer, or may be a polite no.
_BESIDE = [
    r"please|and|thanks?(?: you)?(?: (?:so|very) much)?|great|perfect",
    rf"(?:{_THAT} (?:is |are |all )?|thats |its |{_THING} (?:is |are )?)?"
    r"(?:(?:looks?|sounds?) )?(?:good|fine|great|perfect|right|correct)",
    r"です|よろしく|ありがとう(?:ございます)?|そうです|(?:それで)?(?:大丈夫|いい)(?:です|よ)?",
    r"(?:問題|間違い)(?:ありません|ないです|ない)",
]


def _phrases(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_YES_PHRASE, _ANY_PHRASE = _phrases(_YES), _phrases([*_YES, *_BESIDE])


def is_plain_yes(message: str) -> bool:
    """Return whether the whole message is made of stock phrases, of which one says yes."""
    folded = unicodedata.normalize("NFKC", message).casefold()
    if len(folded) > _LONGEST or ".." in folded:
        return False
    text = " ".join(re.sub(r"[.,!、。]", " ", re.sub("['’]", "", folded)).split())
    # For each place up to which the text is stock phrases: whether they hold a yes.
    reached = {0: False}
    for start in range(len(text)):
        if start not in reached:
            continue
        for end in range(start + 1, len(text) + 1):
            if _is_a_break(text, end) and _ANY_PHRASE.fullmatch(phrase := text[start:end].strip()):
                says_yes = reached[start] or bool(_YES_PHRASE.fullmatch(phrase))
                reached[end] = reached.get(end, False) or says_yes
    return reached.get(len(text), False)


def _is_a_break(text: str, place: int) -> bool:
    around = text[place - 1 : place + 1]
    return len(around) < 2 or not (around.isascii() and around.isalpha())
