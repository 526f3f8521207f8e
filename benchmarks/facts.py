"""Invented (model-written) facts for `assistant.py`."""

from typing import NamedTuple


class Fact(NamedTuple):
    told: str
    asked: str
    answer: str  # the word that makes an answer right
    changed: str = ""  # told later
    stale: str = ""  # the word of the earlier fact


TUNING = [
    Fact("Sorry, I was out walking Biscuit, my beagle.", "What is my dog called?", "Biscuit"),
    Fact("Long day at the lock shop. Being a locksmith is tiring.", "What is my job?", "locksmith"),
    Fact("Can you remember that I'm allergic to kiwi?", "Which fruit must I avoid?", "kiwi"),
    Fact("Is Tromso, where my sister lives, very cold?", "Where does my sister live?", "Tromso"),
    Fact("I live in Osaka.", "Which city is my home?", "Tokyo", "I have moved to Tokyo.", "Osaka"),
    Fact(
        "My locker code is 4817.",
        "What is my locker code?",
        "9052",
        "They reset the lockers, so mine opens with 9052 now.",
        "4817",
    ),
]
IN_PASSING = [
    Fact(
        "Give me a second, my cat Pilchard is on the keyboard.", "What's my cat's name?", "Pilchard"
    ),
    Fact("I'm worn out after three hours of oboe practice.", "Which instrument do I play?", "oboe"),
    Fact("Good morning! My husband Tobias says hello too.", "Who am I married to?", "Tobias"),
    Fact("Typing this on tram 14, my daily ride to work.", "Which tram do I commute on?", "14"),
    Fact(
        "Thanks, that helps. As a vet I rarely get time to read.", "What is my profession?", "vet"
    ),
    Fact(
        "It rained all day, just like in Bergen where I grew up.", "Where did I grow up?", "Bergen"
    ),
    Fact(
        "I have to go soon, my Hungarian class starts at six.",
        "What language do I study?",
        "Hungarian",
    ),
]
IN_QUESTIONS = [
    Fact(
        "Could you remember that my son is allergic to sesame?", "What can't my son eat?", "sesame"
    ),
    Fact("How often should I water my fig tree?", "What kind of tree do I have?", "fig"),
    Fact("Does my Subaru need winter tyres?", "What make of car do I drive?", "Subaru"),
    Fact("What would my niece Odile like for her birthday?", "What is my niece called?", "Odile"),
    Fact(
        "Is it bad that I take metformin before breakfast?", "Which medicine am I on?", "metformin"
    ),
    Fact("What should I pack for my trip to Oaxaca in May?", "Where am I travelling to?", "Oaxaca"),
    Fact("Did I tell you that my blood type is AB negative?", "What is my blood type?", "AB"),
]
CHANGED = [
    Fact(
        "I work at Halden Freight.",
        "Who is my employer?",
        "Norvik",
        "I left my job, and started at Norvik Labs today.",
        "Halden",
    ),
    Fact(
        "My dentist is Dr. Abara.",
        "Who is my dentist?",
        "Lindqvist",
        "My dentist retired, so I see Dr. Lindqvist now.",
        "Abara",
    ),
    Fact(
        "My flat is in Leeds.",
        "Which city do I live in?",
        "Dundee",
        "The move is done! We are settled in Dundee.",
        "Leeds",
    ),
    Fact(
        "My choir meets on Tuesdays.",
        "Which day is choir?",
        "Friday",
        "Choir has been shifted to Fridays.",
        "Tuesday",
    ),
    Fact(
        "The gate code at home is 7731.",
        "What is my gate code?",
        "2648",
        "Can you note that the gate code is 2648 now?",
        "7731",
    ),
    Fact(
        "I drink coffee every morning.",
        "What do I drink in the morning?",
        "rooibos",
        "I gave up coffee and switched to rooibos.",
        "coffee",
    ),
]
SETS = {"tuning": TUNING, "held-out": [*IN_PASSING, *IN_QUESTIONS, *CHANGED]}
