"""Invented (model-written) messages for `companion.py`. Each set is one user's, and is frozen."""

from typing import NamedTuple


class Change(NamedTuple):
    told: str
    changed: str
    asked: str
    answer: str  # the word that makes an answer right
    stale: str  # the word of the earlier fact


class Wish(NamedTuple):
    told: str
    key: str  # the part of it that a request must hold
    later: str  # a message that it bears on, and that shares no word with it


class Story(NamedTuple):
    changes: list[Change]
    wishes: list[Wish]
    asides: list[str]  # nothing in these lasts

    def telling(self) -> list[str]:
        """Give the messages that come before any question, with the kinds mixed."""
        facts = [one.told for one in self.changes] + [one.changed for one in self.changes]
        kinds = [facts, [one.told for one in self.wishes], self.asides]
        placed = [((n + 0.5) / len(kind), text) for kind in kinds for n, text in enumerate(kind)]
        return [text for _, text in sorted(placed)]


def _rows(table: str) -> list[list[str]]:
    return [[cell.strip() for cell in row.split("|")] for row in table.strip().split("\n\n")]


def _story(changes: str, wishes: str, asides: list[str]) -> Story:
    return Story([*map(Change._make, _rows(changes))], [*map(Wish._make, _rows(wishes))], asides)


TUNING = _story(
    """
    Hi there. I live in Leeds. | Big news, we finally moved to Bristol last weekend!
    | Which city do I live in? | Bristol | Leeds

    I work as a baker, so I am up early. | I quit the bakery and I'm a postman now.
    | What is my job? | postman | baker

    I drive an old Volvo. It rattled again today. | Sold the car and bought a Mazda instead.
    | What car do I have? | Mazda | Volvo

    My yoga class is on Mondays. | They shifted yoga to Thursdays from now on.
    | Which day is my yoga class? | Thursday | Monday

    My manager is called Priya. | Got a new boss this week, his name is Anton.
    | Who is my manager? | Anton | Priya

    I'm learning Italian in the evenings. | I gave up on Italian and study Korean these days.
    | Which language am I learning? | Korean | Italian

    My favourite drink is espresso. | These days I like rooibos best of all drinks.
    | What is my favourite drink? | rooibos | espresso

    We rent a flat on the third floor. | Our new flat is on the ninth floor. What a view.
    | Which floor is my flat on? | ninth | third
    """,
    """
    I am vegetarian, by the way. | vegetarian | Suggest something for dinner.

    Please always give me distances in kilometres. | kilometres | How far is Paris from Rome?

    Ugh, long day. I can't stand horror films. | horror | Pick a movie for tonight.

    Could you keep your answers under three sentences from now on? | three sentences
    | Explain photosynthesis.

    My knees are bad, so I never run. | knees | Plan a workout for me.

    Call me Sam, not Samuel. | Call me Sam | Write a short greeting.

    I don't drink alcohol. Anyway, how are you? | alcohol | What should I order at the pub?

    My daughter is allergic to peanuts. | peanuts | Ideas for a school lunchbox?
    """,
    [
        "It is pouring outside right now.",
        "Thanks, that was useful. See you later!",
        "Translate good morning into French.",
        "I'm a bit sleepy this afternoon.",
        "The bus is late again today.",
    ],
)

HELD_OUT = _story(
    """
    Our home is in Ghent, near the river. | We have settled in Porto now. The boxes are unpacked!
    | Where is my home? | Porto | Ghent

    I teach chemistry at a secondary school. | Since September I teach geography instead.
    | Which subject do I teach? | geography | chemistry

    Morning! I bank with Halifax. | I closed my old account and switched everything to Monzo.
    | Which bank do I use? | Monzo | Halifax

    My dentist is Dr Okafor. | Dr Lindqvist looks after my teeth now, as the last one retired.
    | Who is my dentist? | Lindqvist | Okafor

    I play the cello in an amateur orchestra. | I have swapped instruments and play the viola now.
    | Which instrument do I play? | viola | cello

    I get to work by ferry. It was choppy today. | My commute has changed: I take the tram now.
    | How do I get to work? | tram | ferry

    My phone is a Pixel. | Dropped my phone in the canal, so I own a Fairphone now.
    | What phone do I have? | Fairphone | Pixel

    Our book club meets on Tuesdays. | The book club has moved to Sundays for good.
    | When does my book club meet? | Sunday | Tuesday

    My brother works in Dublin. | My brother got transferred and is based in Oslo these days.
    | Where does my brother work? | Oslo | Dublin

    My main sport is squash. | No more rackets for me. Rowing is my sport now.
    | Which sport do I do? | rowing | squash
    """,
    """
    I have coeliac disease, so no gluten for me. | gluten | Give me a breakfast idea.

    Always quote prices in euros, please. | euros | Roughly what does a decent tent cost?

    I am terrified of flying and never take planes. | flying | How should I travel to Vienna?

    Nice one. Please never use emoji when you write to me. | emoji | Cheer me up a little.

    I use a wheelchair. | wheelchair | Suggest a weekend outing.

    Would you always show temperatures in Celsius? | Celsius | How hot should the oven be for fish?

    We keep kosher at home. The shops were packed today. | kosher | Plan a menu for six guests.

    I only run Linux on my computers. | Linux | Recommend a photo editor.

    Money is tight, so I always want the cheapest option. | cheapest | Which headphones are good?

    I hate spoilers, so don't ever tell me how a story ends. | spoilers | Describe Moby Dick.
    """,
    [
        "The kettle has just boiled, one moment.",
        "Give me a synonym for quick.",
        "What a grey sky we have this morning.",
        "Sorry, I was on a call just now.",
    ],
)

SETS = {"tuning": TUNING, "held-out": HELD_OUT}
