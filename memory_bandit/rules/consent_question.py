"""Reads what a question offers: its words, its actions and its lists of things."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from memory_bandit.rules import consent_words as lists
from memory_bandit.rules.consent_words import stem, words_of

Words = list[str]
_BULLET = re.compile(r"\s*([-•]|\d+[.)])\s+")
_SHORT_QUESTION = 200
_SENTENCE_END = re.compile(
    r"[.!](?!\d)|(?<=\?)|, here (?:are|is)\b|\bif so,|, (?=i can |i will |ill )| who "
)
# The user's own limits, as in "before 9 PM" or "your budget of $500", are not on offer.
_LIMIT = re.compile(r"\b(before|after|budget of|limit of) [$¥€]?\d+")


@dataclass
class Action:
    """One thing to be done. The verb is empty in "go ahead with this flight"."""

    verb: str
    words: Words
    is_asked: bool = False  # and not merely announced
    is_bullet: bool = False


@dataclass
class Question:
    """The sentences that offer something, their actions, and the lists that must not be split."""

    sentences: list[Words]
    actions: list[Action]
    groups: list[list[set[str]]]


def read_question(text: str) -> Question:
    """Return what a folded question offers."""
    text = _LIMIT.sub("", text).replace("issue with", "problem with")
    text = re.sub(r'(?<="), (?=")|(?<=\d), (?=(?!20\d\d\b)[a-z]*\d)', " and the ", text)  # 7, 8, 9
    text = re.sub(r'"(?:\\.|[^"\\\n])*+"', _quoted_value, text)
    text = re.sub(r"\(?yes(/| or )no\)?|,? or is there anything else[^?]*", "", text)
    text = re.sub(r"_([a-z]+)\((?=\1_)", "(", text)  # cancel_order(order_id=7)
    lines = _offered_lines(text)
    is_short = len(text) <= _SHORT_QUESTION and "\n" not in text
    sentences, actions, groups = [], [], []
    for line in lines:
        for words in filter(_is_offered, _sentences(line)):
            found = _actions(words, is_short)
            for action in found:
                action.is_asked = bool({"?", "confirm"} & {*words})
                action.is_bullet = bool(_BULLET.match(line))
            sentences.append(words)
            actions += found
            for part in [words] if _BULLET.match(line) else [one.words for one in found]:
                groups.append(_joined_things(part))
    headline = {word for one in actions if not one.is_bullet for word in meaning(one.words)}
    groups += [[thing - headline for thing in group] for group in _bullet_groups(lines)]
    return Question(sentences, actions, groups + _things_of_a_kind(sentences, actions))


def required_verbs(offer: Question) -> set[str]:
    """Return the verbs asked about. "Shall I book it?" covers the details announced before it."""
    verbs = {one.verb for one in offer.actions} - {"", "use"}
    asked = {one.verb for one in offer.actions if one.is_asked} & verbs - {stem("change")}
    return asked | (verbs & lists.ACTIONS - lists.IMPLIED_ACTIONS) if asked else verbs


def meaning(words: Words) -> Words:
    """Return the stems of the words that carry meaning."""
    return [stem(one) for one in words if one not in lists.GLUE and one[-1].isalnum()]


def phrase_at(words: Words) -> Words:
    """Return the words up to the first preposition, "and" or punctuation."""
    ends = {*lists.PREPOSITIONS, "and", ",", ":", "?"}
    return list(takewhile(lambda word: word not in ends, words))


def split_at(words: Words, marks: set[str]) -> list[Words]:
    """Return the runs of words between the marks."""
    text = " ".join("\n" if word in marks else word for word in words)
    return [part.split() for part in text.split("\n") if part.strip()]


def _quoted_value(quote: re.Match[str]) -> str:
    """Keep a quoted name. Drop a quoted sentence, which is data and asks nothing."""
    return "" if len(quote[0].split()) > 2 else re.sub("[.?!]", " ", quote[0])


def _sentences(line: str) -> list[Words]:
    line = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
    parts = _SENTENCE_END.split(line)
    return [words for words in map(words_of, parts) if words]


def _is_offered(words: Words) -> bool:
    return not lists.NOT_OFFERED & {*words} and words[0] not in lists.OLD_STATE


def _offered_lines(text: str) -> list[str]:
    """Return the lines, without the bullets under a heading like "These cannot be cancelled:"."""
    lines, skipping = [], False
    for line in filter(_sentences, text.splitlines()):
        if not _BULLET.match(line):
            skipping = line.rstrip().endswith(":") and not _is_offered(_sentences(line)[-1])
        if not (skipping and _BULLET.match(line)):
            lines.append(line)
    return lines


def _after_lead_in(words: Words) -> Words | None:
    """Return what follows "Would you like to proceed with" or the like, if there is a lead-in."""
    start = 1 if words[0] == "to" else 0
    for place in range(len(words)):
        for size in (1, 2, 3):
            if " ".join(words[place : place + size]) in lists.LEAD_INS and (
                not start or place <= start
            ):
                start = max(start, place + size)
    return words[start:] if start else None


def _actions(sentence: Words, is_short: bool) -> list[Action]:
    """Return the actions that a sentence asks about or announces."""
    if " if you " in " ".join(sentence).partition(" need to ")[2]:
        return []  # "you would need to book again if you want to change it" only explains
    parts: list[Words] = []
    for part in split_at(sentence, {"and", "then", "plus", ";"}):
        is_thing = part[0] in {*lists.ARTICLES, "your"} or not part[0].isalpha()
        if parts and is_thing and not lists.ACTIONS & {*meaning(part)}:
            parts[-1] += ["and", *part]
        else:
            parts.append(part)
    actions, is_announced = [], sentence[-1] == "?"
    for part in parts:
        rest = _after_lead_in(part)
        is_announced |= rest is not None
        if passive := re.fullmatch(r"(.*) will be (\w+ed)\b(.*)", " ".join(part)):
            if stem(passive[2]) in lists.ACTIONS:
                actions.append(_action(f"{passive[2]} {passive[1]} {passive[3]}".split()))
        elif lists.TALK & {*meaning(part if rest is None else rest)[:2]}:
            is_announced = False
        elif is_announced or _is_order(part) or (is_short and len(part) <= 4):
            actions.append(_action(part if rest is None else rest))
    return [one for one in actions if one]


def _is_order(words: Words) -> bool:
    """Tell an order like "Return the lamp" from a label like "Return flight"."""
    is_noun = words[0] in lists.ALSO_NOUNS and not {*words[1:2]} & {*lists.ARTICLES, "your"}
    return stem(words[0]) in lists.ACTIONS - lists.MEANS and not is_noun and ":" not in words[1:3]


def _action(words: Words) -> Action | None:
    """Return the action in the words after a lead-in, unless they only point at one."""
    words = ["the" if one == "your" else one for one in words]
    stems = meaning(words)
    if {*stems} <= lists.VAGUE:
        return None
    known = [one for one in meaning(phrase_at(words)) if one in lists.ACTIONS]
    if words[0] in lists.ARTICLES:  # "the flight change"
        return Action(known[-1] if known else "", words)
    return Action(known[0] if known else stems[0], words)


def object_of(action: Action) -> Words:
    """Return what the action is done to: "flight insurance" in "cancel the flight insurance"."""
    words = [one for one in action.words if stem(one) != action.verb]
    words = phrase_at(list(dropwhile(lambda one: one in {*lists.ARTICLES, "of"}, words)))
    words = list(dropwhile(str.isdigit, words))
    words = list(takewhile(lambda one: one.isalpha() and one not in lists.NEVER, words))
    no_things = lists.GLUE | {"new", "option", "instead"}
    return [one for one in words if one not in no_things and not one.endswith("ed")]


def _joined_things(words: Words) -> list[set[str]]:
    """Return the things in "the keyboard, the lamp and the desk"."""
    if words[1:2] == [":"] and words[0].endswith("s"):  # "Passengers: Ann, Bob"
        things = split_at(words[2:], {"and", ","})
    elif "and" in words:
        place = words.index("and")
        things = [phrase_at(part) for part in split_at(words[place:], {"and", ","})]
        for part in reversed(split_at(words[:place], {","})):
            things.append(phrase_at(part[::-1]))
            if len(things[-1]) < len(part):  # the list begins inside this part
                break
    else:
        return []
    codes = [{one for one in thing if re.search("[a-z][0-9]", one)} for thing in things]
    return codes if all(codes) else [{*meaning(thing)} - lists.ACTIONS for thing in things]


def _bullet_groups(lines: list[str]) -> list[list[set[str]]]:
    """Return the bullets that list things. A bullet like "Cabin: economy" is only a detail."""
    groups = defaultdict[tuple[int, str], list[set[str]]](list)
    parents = {-1: -1}  # the latest line at each depth
    for number, line in enumerate(lines):
        bullet = _BULLET.match(line)
        depth = len(line) - len(line.lstrip()) + 1 if bullet else 0
        parents = {above: at for above, at in parents.items() if above < depth}
        parent, parents[depth] = max(parents.values()), number
        if not bullet or not _is_offered(words := words_of(line[bullet.end() :])):
            continue
        labelled = re.match(r"([^:(,]*):(?!\d)", line[bullet.end() :])
        label = meaning(words_of(labelled[1])) if labelled else []
        is_paid = re.search("[$¥€]", line) and "cost" not in label
        is_thing = not label or is_paid or bullet[1][0].isdigit()
        # "Outbound flight:" and "Return flight:" are two of a kind.
        groups[parent, "" if is_thing else label[-1]].append({*meaning(words)} - {"cost"})
    return list(groups.values())


def _things_of_a_kind(sentences: list[Words], actions: list[Action]) -> list[list[set[str]]]:
    """Return the codes of one series (AB12, AB34), and the objects of actions with one verb."""
    groups = defaultdict[str, list[set[str]]](list)
    for code in {one for words in sentences for one in words if re.fullmatch(r"[a-z]+\d+", one)}:
        groups[re.sub(r"\d", "0", code)].append({code})
    for action in actions:
        if numbers := {one for one in action.words if one[-1].isdigit()}:
            groups[f"{action.verb} numbers"].append(numbers)
        if action.verb and (thing := {*meaning(object_of(action)[-1:])}):
            groups[f"{action.verb} objects"].append(thing)
    return list(groups.values())
