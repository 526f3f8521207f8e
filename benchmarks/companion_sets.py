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

MORE_TUNING = _story(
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

HELD_OUT = _story(
    """
    I study in Glasgow. | I transferred to a college in Cardiff this term.
    | Which city do I study in? | Cardiff | Glasgow

    My electricity comes from Octopus. | We changed our power supplier to Ovo.
    | Who supplies my electricity? | Ovo | Octopus

    Evening! My flatmate is Marisol. | Marisol moved out, and Tobias has her room now.
    | Who is my flatmate? | Tobias | Marisol

    I write my code in Vim. | After ten years I have gone over to Emacs.
    | Which editor do I use? | Emacs | Vim

    Our front door is painted green. | We repainted the front door, and it is yellow now.
    | What colour is my front door? | yellow | green

    My son plays the trumpet. | My son has dropped brass and taken up the drums.
    | What does my son play? | drums | trumpet

    I go swimming on Wednesdays. The pool was cold. | My swim is on Saturdays from now on.
    | Which day do I go swimming? | Saturday | Wednesday

    I am employed by Siemens. | I handed in my notice and joined Philips.
    | Who is my employer? | Philips | Siemens

    My mother lives in Naples. | Mum has sold her house and gone to live in Turin.
    | Where does my mother live? | Turin | Naples

    I have porridge for breakfast every day. | My breakfast these days is yoghurt instead.
    | What do I eat for breakfast? | yoghurt | porridge

    My laptop is a Dell. | The old computer died, so I work on a Lenovo now.
    | What laptop do I have? | Lenovo | Dell

    We keep rabbits in the garden. | We gave the hutch away and keep hens now.
    | Which animals do I keep? | hens | rabbits

    My doctor is Dr Haddad. | I have a new GP, Dr Novak.
    | Who is my doctor? | Novak | Haddad

    I support Everton. What a dull match that was. | I have changed sides and follow Brighton now.
    | Which team do I support? | Brighton | Everton

    I take photos with a Nikon. | I traded my camera in for a Fujifilm.
    | What camera do I use? | Fujifilm | Nikon

    Our wedding will be in September. | We had to put the wedding back to November.
    | In which month is my wedding? | November | September

    I sing tenor in a choir. | The choir leader has moved me to baritone.
    | Which part do I sing? | baritone | tenor

    I buy my groceries at Tesco. | I do the weekly shop at Lidl now, as it is cheaper.
    | Where do I buy my groceries? | Lidl | Tesco

    My thesis is about volcanoes. | My supervisor and I changed my topic to glaciers.
    | What is my thesis about? | glaciers | volcanoes

    I volunteer at the library. | I stopped helping there, and volunteer at the hospice now.
    | Where do I volunteer? | hospice | library
    """,
    """
    I am lactose intolerant. | lactose | Suggest a dessert.

    Please never use bullet points with me. | bullet | Explain how a fridge works.

    I am colour-blind, so charts confuse me. | colour-blind | How should we label the cables?

    Always give weights in grams. | grams | How much flour goes into a loaf?

    I get seasick and avoid boats. | seasick | Plan a holiday in Greece.
    """,
    ["Hang on, someone is at the door.", "Give me a rhyme for moon.", "It has started to snow."],
)

SETS = {"tuning": TUNING, "more-tuning": MORE_TUNING, "held-out": HELD_OUT}
