"""Tells a plain yes from everything else: stock phrases, and an echo of the question's words."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from memory_bandit.rules import consent_words as lists
from memory_bandit.rules.consent_question import (
    Question,
    Words,
    meaning,
    object_of,
    phrase_at,
    read_question,
    required_verbs,
    split_at,
)
from memory_bandit.rules.consent_words import fold, stem, words_of

_LONGEST, _LONGEST_QUESTION = 300, 5000
_CLAUSE_END = re.compile(
    r"[,、;!。\n—]|\.(?!\d)| - |(?=[👍👌✅🙏😊])|(?<!many)(?<!really)"
    r" (?=please|thank|i appreciate|now\b|right away|as \w+ed\b|and (?:i|everything|thank\w*)\b)"
)
_JAPANESE = re.compile("[ぁ-鿿]")
_JAPANESE_POINTER = re.compile("^(それで|その内容で|そのまま)(?=[お進実大い])")
_JAPANESE_ENDING = re.compile(
    "(を(実行|行|お願い)|で?お願い)?(いたし|[しりっい])?"
    "(ますか?|て(ください|下さい|も?(よろしい|いい)で(す|しょう)か)?)$"
)
# A second verb, an exception, a condition, a choice or a count.
_JAPANESE_TANGLE = re.compile("て|した|ず|ない|なら|たら|場合|以外|上で|後|また|か(?!ら)|、|全|各")


def is_plain_yes(message: str, question: str = "") -> bool:
    """Return whether the message says yes, and adds nothing but the question's own words."""
    if len(message) > _LONGEST or len(message := fold(message)) > _LONGEST:  # folding may lengthen
        return False
    asked = fold(question[:_LONGEST_QUESTION])
    if re.search(r"\?|[.。]\s*[.。]", message) or _points_at_what_is_undone(message, asked):
        return False
    yeses, echoes = _without_stock_phrases(message)
    if not yeses or len(set(yeses)) < len(yeses):  # "yeah, yeah" is weary
        return False
    if not echoes:
        return True
    if max(len(question), len(asked)) > _LONGEST_QUESTION:
        return False
    if _JAPANESE.search(echo := " , ".join(echoes)):
        return _echoes_japanese(echo, asked)
    return _echoes_english(echo, message, asked)


def _echoes_english(echo: str, message: str, asked: str) -> bool:
    """Return whether the echo repeats the question, and changes nothing in it."""
    said, offer = words_of(echo), read_question(asked)
    are_unread = "these changes" in asked and required_verbs(offer) <= {stem("change")}
    if are_unread and "changes" not in message:  # the echo may name only one of them
        return False
    if "book" not in asked:
        said = ["reservation" if word == "booking" else word for word in said]
    return (
        _is_whole(said)
        and _adds_nothing(said, offer)
        and _names_the_actions(said, offer)
        and _keeps_the_object(said, offer)
        and all(_all_or_none(said, group) for group in offer.groups)
        and _keeps_numbers(said, offer)
        and _keeps_directions(said, offer)
    )


def _without_stock_phrases(message: str) -> tuple[list[str], list[str]]:
    """Return the phrases that say yes, and what is left of each clause after its stock phrases."""
    yeses, echoes = [], []
    for clause in _CLAUSE_END.split(message):
        rest = " ".join(clause.split())
        while phrase := _opening_phrase(rest := _JAPANESE_POINTER.sub("", rest)):
            if phrase in lists.YES or phrase in lists.CLOSING_YES:
                yeses.append(phrase)
            rest = rest.removeprefix(phrase).strip()
        for place in range(len(rest)):  # "the booking looks good"
            if rest[place] == " " and rest[place + 1 :] in lists.APPROVALS:
                rest = rest[:place]
                break
        if rest:
            echoes.append(rest)
    return yeses, echoes


def _opening_phrase(clause: str) -> str:
    """Return the longest stock phrase that the clause begins with, or an empty string."""
    for end in range(len(clause), 0, -1):
        phrase, rest = clause[:end], clause[end:]
        closes = not rest or rest.startswith((" and ", " go ahead", " proceed"))
        if closes and (phrase in lists.CLOSING_YES or phrase in lists.CLOSING_POLITE):
            return phrase
        if (phrase in lists.YES or phrase in lists.POLITE) and not re.match("[a-z0-9]", rest):
            return phrase
    return ""


def _points_at_what_is_undone(message: str, question: str) -> bool:
    """After "Undo the change?", "go ahead with the change" may mean the opposite."""
    said, asked = meaning(words_of(message)), meaning(words_of(question))
    nouns = {*meaning(words_of(lists.POINTING_NOUNS))} & {*said}
    return any(
        word in lists.UNDOING and word not in said and nouns & {*asked[place + 1 : place + 3]}
        for place, word in enumerate(asked)
    )


def _is_whole(said: Words) -> bool:
    """Each part says something, and does not break off as "the refund for" does."""
    unfinished = lists.PREPOSITIONS | {"the", "a", "an", "my", "and"}
    parts = split_at(said, {",", "and"})
    return bool(parts) and said[-1] not in unfinished and all(map(meaning, parts))


def _adds_nothing(said: Words, offer: Question) -> bool:
    """Each word is glue or stands in the question, and no more often than there."""
    asked = [word for sentence in offer.sentences for word in sentence]
    known = Counter(meaning(asked))
    known["reservation"] += known["book"]
    if known[stem("change")]:
        asked.append("changes")
    objects = [word for action in offer.actions for word in object_of(action)]
    are_several = any(map(_is_plural, objects)) or any(group[1:] for group in offer.groups)
    if lists.NEVER & {*said} or not all(word[-1].isalnum() or word == "," for word in said):
        return False
    if any(stem(verb) in ("pay", "send") and word == "me" for verb, word in pairwise(said)):
        return False  # another receiver
    if lists.ALL & {*said} and not are_several:
        return False
    if any(_is_plural(one) and one not in asked and known[stem(one)] < 2 for one in said):
        return False
    return Counter(meaning([one for one in said if one not in {*lists.ALL, "using"}])) <= known


def _is_plural(word: str) -> bool:
    return bool(re.fullmatch("[a-z]{2,}[^siu]s", word))


def _names_the_actions(said: Words, offer: Question) -> bool:
    """The message names no other action, and leaves out none of those asked about."""
    verbs = required_verbs(offer)
    allowed = {action.verb for action in offer.actions} | lists.MEANS | {stem("issue")}
    allowed |= {stem("change")} if verbs <= lists.IMPLIED_ACTIONS else set()
    for before, word in pairwise(["", *said]):
        describes = before in lists.ARTICLES and (word.endswith("ed") or word in lists.ALSO_NOUNS)
        if stem(word) in lists.ACTIONS - allowed and not describes:
            return False
    words = defaultdict[str, set[str]](set)
    for action in offer.actions:
        words[action.verb] |= {*meaning(action.words)}
    if not verbs - lists.IMPLIED_ACTIONS <= {*meaning(said)}:
        return False
    specific = [word for word in said if word not in ("changes", "reservation")]
    return _all_or_none(specific, [words[verb] for verb in verbs])


def _keeps_the_object(said: Words, offer: Question) -> bool:
    """The object stays the same: "the flight" is not "the flight insurance"."""
    for action in offer.actions:
        places = [place for place, word in enumerate(said) if stem(word) == action.verb]
        after = said[places[0] + 1 :] if places else []
        named = phrase_at(after[1:] if after[:1] == ["of"] else after)
        repeated = {*meaning(named)} & {*meaning(action.words)} - {"new"}
        is_counted = {"all", "each", "every"} & {*action.words}
        skipped = {*meaning(action.words)} - {*meaning(said)} - lists.ALL
        if is_counted and skipped and repeated - lists.ALL:
            return False  # "all logs" is more than "all logs from May"
        if not (thing := object_of(action)):
            continue
        if any(map(str.isalpha, repeated)) and stem(thing[-1]) not in meaning(said):
            return False
        listed = sum(one.verb == action.verb and one.is_bullet for one in offer.actions)
        is_singular = thing[-1].removesuffix("s") in named
        has_numbers = any(word[-1].isdigit() for word in said)
        if (_is_plural(thing[-1]) or listed > 1) and is_singular and not has_numbers:
            return False  # "the order" is one of several orders
    return True


def _all_or_none(said: Words, things: list[set[str]]) -> bool:
    """Return whether all of the things are named, each in a part of its own, or none is."""
    distinct = {frozenset(thing) for thing in things}
    counts = Counter(word for thing in distinct for word in thing)
    marks = [own for thing in distinct if (own := {word for word in thing if counts[word] == 1})]
    parts = [{*meaning(part)} for part in split_at(said, {",", "and", "with"})]
    if any(sum(bool(own & part) for own in marks) > 1 for part in parts):
        return False
    return len({bool(own & {*meaning(said)}) for own in marks}) <= 1


def _keeps_numbers(said: Words, offer: Question) -> bool:
    """A number stays with the word that it counts or names, and a price per head stays one."""
    ours, theirs = meaning(said), [meaning(sentence) for sentence in offer.sentences]
    amounts = {word for words in theirs for word in words if word[0] in "$¥€"}
    for place, word in enumerate(ours):
        spots = [(one, at) for one in theirs for at in range(len(one)) if one[at] == word]
        near = {x for one, at in spots for x in one[max(at - 1, 0) : at + 3]} - {word}
        if word.isdigit() and not near & {*ours[max(place - 1, 0) : place + 2]}:
            return False
        is_per_head = all({"per", "each"} & {*one[at + 1 : at + 2]} for one, at in spots)
        if word in amounts and is_per_head and len(amounts) > 1 and not {"per", "each"} & {*ours}:
            return False
    return True


def _keeps_directions(said: Words, offer: Question) -> bool:
    """What the question has only after "from" does not come after "to", and the reverse."""
    sources, goals = _ends(offer.sentences)
    our_sources, our_goals = _ends([said])
    return not (our_goals & (sources - goals) or our_sources & (goals - sources))


def _ends(sentences: list[Words]) -> tuple[set[str], set[str]]:
    """Return the words that say where from, and those that say where to."""
    sources, goals = set[str](), set[str]()
    for words in sentences:
        words = [word for word in words if word != ":"]
        for place, word in enumerate(words):
            if word in ("from", "origin"):
                sources.update(meaning(phrase_at(words[place + 1 :])))
            if word in ("to", "destination"):
                goals.update(meaning(phrase_at(words[place + 1 :])))
            if word in ("for", "with") and lists.SWAPPING & {*meaning(words[:place])}:
                sources.update(meaning(phrase_at(words[:place][::-1])))
                goals.update(meaning(phrase_at(words[place + 1 :])))
            if word == "to" and place and len(words[place - 1]) == 3:  # "LAS to IAH"
                sources.update(meaning([words[place - 1]]))
    return sources, goals


def _echoes_japanese(echo: str, question: str) -> bool:
    """Return whether the echo is the end of the one action asked about. The verb comes last."""
    sentences = [one for one in re.split(r"[。?!\n]", question.replace(" ", "")) if one]
    actions = [one for one in sentences if not re.match("よろしい|いいで|以上を", one)]
    matches = [one for one in actions if _JAPANESE_ENDING.search(one[-30:])]
    said, is_request = _JAPANESE_ENDING.subn("", echo.replace(" ", ""))
    if len(matches) != 1 or not is_request or not said or echo.endswith("か"):
        return False
    action = _JAPANESE_ENDING.sub("", matches[0])
    if _JAPANESE_TANGLE.search(action) or not action.endswith(said):
        return False
    skipped = action.removesuffix(said)
    splits_a_list = re.search("[とやも]", skipped) and re.search("[をのへにで]", said)
    return not skipped or (skipped.endswith((*"をのへにで", "から")) and not splits_a_list)
