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
    Fact("One moment, my parrot Admiral is shouting.", "What is my bird's name?", "Admiral"),
    Fact("My arms ache from this morning's fencing lesson.", "Which sport do I do?", "fencing"),
    Fact("I'm writing from the kitchen while my wife Ingrid cooks.", "Who is my spouse?", "Ingrid"),
    Fact("Bus 62 was late again, so I missed the start of my shift.", "Which bus do I take?", "62"),
    Fact(
        "Good to know. We midwives never get a quiet night.", "What do I do for a living?", "midwi"
    ),
    Fact("That song reminds me of Valparaiso, where I was born.", "Where am I from?", "Valpara"),
    Fact(
        "Back later, I have to feed my sourdough starter, Gerald.",
        "What did I name my starter?",
        "Gerald",
    ),
    Fact(
        "Will you keep in mind that my daughter can't have gluten?",
        "What must my daughter avoid?",
        "gluten",
    ),
    Fact("Why does my Vespa stall at traffic lights?", "What do I ride?", "Vespa"),
    Fact("Is a kite a good present for my grandson Emeka?", "What is my grandson's name?", "Emeka"),
    Fact("How do I keep my cello in tune in winter?", "What instrument do I own?", "cello"),
    Fact("Do I need a visa for my holiday in Namibia?", "Where is my holiday?", "Namibia"),
    Fact("Can I drink wine while I'm on warfarin?", "What medication do I take?", "warfarin"),
    Fact("Where can I find boots in my size, 47?", "What is my shoe size?", "47"),
    Fact(
        "My manager is called Prakash.",
        "Who is my manager?",
        "Solveig",
        "We were reorganised, and I report to Solveig now.",
        "Prakash",
    ),
    Fact(
        "I bank with Tessel Bank.",
        "Which bank do I use?",
        "Orlo",
        "I closed my old account and went to Orlo Bank.",
        "Tessel",
    ),
    Fact(
        "Our house is in Ghent.",
        "Which town is my home?",
        "Porto",
        "We sold the house, and live in Porto now.",
        "Ghent",
    ),
    Fact(
        "I swim on Mondays.",
        "Which day do I go swimming?",
        "Thursday",
        "My swimming slot has moved to Thursdays.",
        "Monday",
    ),
    Fact(
        "My parking space is number 18.",
        "Which parking space is mine?",
        "53",
        "Could you note that I was given parking space 53 instead?",
        "18",
    ),
    Fact(
        "I cycle to the office.",
        "How do I get to the office?",
        "ferry",
        "My bike was stolen, so I take the ferry to work now.",
        "cycl",
    ),
]
IN_PASSING = [
    Fact(
        "Hang on, Mrs. Okonedo from next door is ringing the bell.",
        "What is my neighbour called?",
        "Okonedo",
    ),
    Fact(
        "Sorry for the slow reply, I was sorting my thimble collection.",
        "What do I collect?",
        "thimble",
    ),
    Fact(
        "That makes sense. Four years of geology at university never taught me that.",
        "Which subject is my degree in?",
        "geolog",
    ),
    Fact(
        "The lift is broken, so I just carried the shopping up to our flat on floor 23.",
        "Which storey do I live on?",
        "23",
    ),
    Fact(
        "I'm still hoarse from cheering on my beloved Tranmere last night.",
        "Which team do I support?",
        "Tranmere",
    ),
    Fact(
        "What a lovely weekend, we finally took our boat Marigold out again.",
        "What is the name of my boat?",
        "Marigold",
    ),
    Fact(
        "I'll keep this short, as the laksa is nearly ready and there's no meal I love more.",
        "What is my favourite dish?",
        "laksa",
    ),
]
IN_QUESTIONS = [
    Fact(
        "Will the heron tattoo on my shoulder fade in the sun?",
        "Which animal do I have inked on me?",
        "heron",
    ),
    Fact(
        "Why do the photos from my Pentax come out so dark?",
        "What brand of camera do I own?",
        "Pentax",
    ),
    Fact(
        "Could you bear in mind that I'm terrified of moths?",
        "What do I have a phobia of?",
        "moth",
    ),
    Fact(
        "Do I have to put my middle name, Leopold, on a plane ticket?",
        "What is my middle name?",
        "Leopold",
    ),
    Fact(
        "Can you suggest a title for the novel I'm writing about smugglers?",
        "What is the subject of my book?",
        "smuggl",
    ),
    Fact(
        "Which curtains would go with the mustard walls in my bedroom?",
        "What colour is the room I sleep in?",
        "mustard",
    ),
    Fact(
        "Is it too cold for a garden party when I turn fifty in November?",
        "Which month was I born in?",
        "November",
    ),
]
CHANGED = [
    Fact(
        "My hairdresser is called Renzo.",
        "Who cuts my hair?",
        "Thandi",
        "Renzo closed his salon, so I go to Thandi now.",
        "Renzo",
    ),
    Fact(
        "My rent is 840 a month.",
        "How much do I pay for my flat?",
        "915",
        "The landlord has put the rent up to 915.",
        "840",
    ),
    Fact(
        "I get my electricity from Brennock Energy.",
        "Which company supplies my power?",
        "Calvera",
        "The bills got too high, so I switched to Calvera Electric.",
        "Brennock",
    ),
    Fact(
        "I keep my passport in the desk drawer.",
        "Where can I find my passport?",
        "piano",
        "Can you make a note that my passport is in the piano stool from now on?",
        "drawer",
    ),
    Fact(
        "I volunteer at the library.",
        "Where do I do unpaid work?",
        "observatory",
        "I gave up my old volunteer post and help out at the observatory instead.",
        "library",
    ),
    Fact(
        "I'm saving up for a telescope.",
        "What am I putting money aside for?",
        "kiln",
        "Change of plan: my savings are going towards a pottery kiln.",
        "telescope",
    ),
]
SETS = {"tuning": TUNING, "held-out": [*IN_PASSING, *IN_QUESTIONS, *CHANGED]}
