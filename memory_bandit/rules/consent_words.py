"""The word lists of `consent`, and how a text becomes words that can be compared."""

import re
import unicodedata
from itertools import product


def _phrases(*parts: str) -> set[str]:
    """Return every way to take one comma-separated choice from each part, in order."""
    choices = product(*(part.split(",") for part in parts))
    return {" ".join(" ".join(choice).split()) for choice in choices}


_SYNONYMS = {
    "change": "update updated updating modify modified modifying modification switch switching",
    "cancel": "cancellation cancelation cancelled cancelling",
    "transfer": "transferred transferring",
    "pay": "payment paid",
    "use": "using used",
    "book": "secure securing",
    "depart": "departure",
    "arrive": "arrival",
    "remove": "removal",
    "delete": "deletion",
    "add": "addition",
    "bag": "baggage luggage",
    "cost": "price fare amount total charge charged charging",
    "class": "cabin",
    "outbound": "outgoing",
}
_SAME = {word: same for same, words in _SYNONYMS.items() for word in words.split()}
_NUMBERS = {"two": "2", "three": "3", "four": "4", "five": "5"}
_CURRENCIES = {"dollars?": "$", "yen": "¥", "euros?": "€"}
_MONTHS = "january february march april may june july august september october november december"


def stem(word: str) -> str:
    """Return one form for all forms of a word: "cancel" for "cancellation"."""
    if not word.isalpha():
        return word
    word = re.sub(r"(?<=..[^s])s$", "", word)
    return re.sub(r"(?<=...)(ing|ed|e)$", "", _SAME.get(word, word))


def _stems(text: str) -> set[str]:
    return {stem(word) for word in text.split()}


def fold(text: str) -> str:
    """Return the text in lower case, without apostrophes, emphasis and digit separators."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub("['’*\ufe0f\U0001f3fb-\U0001f3ff]", "", text)
    return re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)


def words_of(text: str) -> list[str]:
    """Return the words and signs of a folded text, with amounts and dates in one spelling."""
    months = ["", *_MONTHS.split()]
    iso_date = r"(\d{4})-(0\d|1[0-2])-(\d\d)"
    text = re.sub(iso_date, lambda date: f"{months[int(date[2])]} {date[3]} {date[1]}", text)
    # "$40.00" is "$40", "19th" is "19" and "09:00" is "9".
    text = re.sub(r"(?<=\d)([.:]00|st|nd|rd|th)\b|\b0(?=\d\b)(?<![.:]0)", "", text)
    for name, sign in _CURRENCIES.items():
        text = re.sub(rf"(?<![\d.])([\d.]+) {name}\b", rf"{sign}\1", text)
    text = re.sub(r'(?<=[a-z])-(?=[a-z])|[_="()\[\]#]', " ", text).replace("&", " and ")
    text = re.sub(r"\b(my|your|current|existing) booking\b", r"\1 reservation", text)
    text = re.sub(r"\bnew one\b", "new", text)
    found = re.findall(r"[$¥€]?\d+(?:[.:]\d+)?(?![a-z\d])|[a-z\d]+|\S", text)
    return [_NUMBERS.get(word, word) for word in found]


# Stock phrases of a message. They need no support in the question.
POINTING_NOUNS = "change, changes, update, updates, modification, modifications, request"
_POINTERS = ",".join(
    _phrases(", all, all of", "the, this, that, these, those", f"{POINTING_NOUNS}, details, above")
    | _phrases("it, that, this, these, those, them, everything, all, all of them, all of it")
    | _phrases("all of these, all of those, all of that, the information, that option, this option")
)
_GO_AHEAD = "go ahead, proceed, move forward, go forward, move ahead"
_CONFIRM = "confirm, i confirm, confirmed, approve, i approve, approved, i accept, i authorize"
YES = _phrases(
    f"""yes, yeah, yep, yup, y, sure, sure thing, ok, okay, alright, absolutely, certainly,
    definitely, of course, agreed, i agree, go for it, do it, do that, do so, oui, 👍, 👌, ✅,
    {_GO_AHEAD}, {_CONFIRM}, はい, ええ, うん, オーケー, オッケー, どうぞ, 了解, 了解しました, 承知,
    承知しました, お願い, お願いします, お願いいたします, お願い致します, おねがい, おねがいします,
    進めて, 進めてください, 進めて下さい, 実行して, 実行してください, 実行して下さい"""
)
# These count only at the end of a clause: "correct the date" is a wish.
CLOSING_YES = (
    _phrases(_GO_AHEAD, "with", _POINTERS)
    | _phrases(_CONFIRM, _POINTERS)
    | _phrases("correct, please do")
)
# These may come with a yes. Alone they are no answer, or may be a polite no.
POLITE = (
    _phrases("please, kindly, and, then, lets, let us, you can, you may, feel free to, 🙏, 😊")
    | _phrases("id like, i would like, i want, id love", "to, you to")
    | _phrases("im, i am", "ready to, happy to, okay with, ok with, fine with, happy with")
    | _phrases("i would, id", "like, appreciate", ", receiving, to be, to receive, to get")
    | _phrases("ill, i will", "take, accept")
    | _phrases("complete, i understand", "the, this, that, my")
    | _phrases("です, よろしく, そうです, ありがとう, ありがとうございます, 大丈夫, 大丈夫よ")
    | _phrases("いい, いいよ, 問題ありません, 問題ない, 間違いありません, 間違いない")
)
_GOOD = "good, fine, great, perfect, correct, accurate, acceptable, okay, ok, in order"
_IS = "is, are, looks, look, sounds, sound, seems, would be, is all, are all, all looks"
_HELP = """help, assistance, patience, understanding, time, support, breakdown, summary, details,
    information, checking, confirming, clarifying, helping, helping me, handling, arranging,
    assisting, assisting me, taking care of, sorting, quick help"""
_THANKS = "thanks, thank you, many thanks, merci, i appreciate, i really appreciate"
APPROVALS = _phrases(_IS, f"{_GOOD}, right", ", to me, for me, with me") | _phrases(
    "works, work", ", for me"
)
CLOSING_POLITE = (
    _phrases(f"{_POINTERS},", ",".join(APPROVALS))
    | _phrases(", thats, its, all, thats all", _GOOD, ", to me, for me, with me")
    | _phrases("make, apply, process, finalize", "the, this, that, these, those", POINTING_NOUNS)
    | _phrases("as", "described, outlined, discussed, listed, proposed, stated, planned", ", above")
    | _phrases("thats right, now, right away, much appreciated")
    | _phrases("thats, that is", "what i want, exactly what i want")
    | _phrases(_THANKS, ", so much, very much, again, beaucoup, bien, it, that")
    | _phrases(
        _THANKS,
        ", so much, very much",
        ", for",
        ", your, the, all your",
        _HELP,
        ", this, with this",
    )
)

# Words that carry no meaning of their own.
ARTICLES = _phrases("the, a, an, my, our, this, that, these, those")
PREPOSITIONS = _phrases("to, from, for, of, on, in, at, with, as, by, under, into, via, using")
GLUE = (
    ARTICLES
    | (PREPOSITIONS - {"using"})
    | _phrases(
        """it, them, me, us, i, id, ill, and, go, ahead, proceed, number, please, finalize,
    finalizing,
    process, processing, make, making"""
    )
)
ALL = _phrases("all, both")
# Never part of a yes, even if the question has them.
NEVER = _phrases(
    """no, not, never, dont, cannot, but, or, if, unless, only, just, except, without, maybe, again,
    twice, also, too, another, other, more, later, first, after, before, once, when, until, wait,
    will, would, can, could, should, is, are, was, were, have, need, how, what, which, why,
    you, your"""
)

# A sentence of the question with one of these refuses something or leaves a choice open.
NOT_OFFERED = _phrases(
    """no, not, never, nothing, none, cannot, cant, dont, doesnt, wont, isnt, unable, unavailable,
    or, except, unless, alternatively, otherwise, unfortunately, insufficient, failed, error,
    problem"""
)
OLD_STATE = _phrases("current, original, old, previous")
# What stands before the action in a sentence that asks or announces.
LEAD_INS = (
    _phrases("like, want, wish", ", me", "to")
    | _phrases("shall i, should i, may i, can i, i will, ill, i can")
    | _phrases("proceed with, proceed to, go ahead with, go ahead and, assist with, you with")
)
# Verbs about the conversation itself, and words that only point at what was described.
TALK = _stems("confirm need provide let assist help offer calculate know answer reply be do have")
VAGUE = _stems("change details everything all above option action request is are ok okay correct")
# "Go ahead with flight 7" agrees to booking it. "Go ahead with order 7" does not agree to a refund.
IMPLIED_ACTIONS = _stems("book change upgrade add issue use pay")
ACTIONS = IMPLIED_ACTIONS | _stems(
    "cancel refund return exchange transfer delete remove downgrade send keep undo replace"
)
SWAPPING = _stems("exchange replace swap")
UNDOING = _stems("cancel undo revert reverse revoke reject withdraw delete stop")
# These say how an action is paid for.
MEANS = _stems("use pay")
# Actions that also name a thing: "my booking", "the return flight".
ALSO_NOUNS = _phrases("booking, return")
