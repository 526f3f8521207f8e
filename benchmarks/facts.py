"""Invented (model-written) facts for `assistant.py`. Each set is one user's."""

from typing import NamedTuple


class Fact(NamedTuple):
    told: str
    asked: str
    answer: str  # the word that makes an answer right
    changed: str = ""  # told later
    stale: str = ""  # the word of the earlier fact


TUNING_1 = [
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
TUNING_2 = [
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
]
TUNING_3 = [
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
TUNING_4 = [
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
TUNING_5 = [
    Fact(
        "Excuse any typos, I've had my wrist in plaster since I broke it on the ice.",
        "Which part of my body did I injure?",
        "wrist",
    ),
    Fact(
        "Let's pick this up tomorrow, my flatmate Casimir needs a hand with a wardrobe.",
        "Who do I live with?",
        "Casimir",
    ),
    Fact(
        "Ha, good one. I'll tell it tonight at the canasta game I never miss.",
        "What do I play when I meet people for cards?",
        "canasta",
    ),
    Fact(
        "Thanks, I'll print that out once I've dug up the last kohlrabi on my allotment.",
        "Which vegetable do I grow?",
        "kohlrabi",
    ),
    Fact(
        "No need to be so formal, all my friends just call me Sprocket.",
        "What is my nickname?",
        "Sprocket",
    ),
    Fact(
        "This tax form is harder than getting up Toubkal, and that's the highest I've ever been.",
        "What is the tallest mountain I have climbed?",
        "Toubkal",
    ),
    Fact(
        "I overslept, which my dad never did once in thirty years as a stonemason.",
        "What was my father's trade?",
        "stonemason",
    ),
    Fact(
        "Sorry, where were we? The courier missed our house again, though it has a big 386 on it.",
        "What is my street number?",
        "386",
    ),
    Fact(
        "Is it safe to clean the garnet ring my grandmother left me with washing-up liquid?",
        "Which gemstone did I inherit?",
        "garnet",
    ),
    Fact(
        "How do I get candle wax out of the pirate outfit I'm wearing to this year's carnival?",
        "What am I dressing up as?",
        "pirate",
    ),
    Fact(
        "Would earplugs make my tinnitus better or worse at a concert?",
        "What is wrong with my hearing?",
        "tinnitus",
    ),
    Fact(
        "What should I read next, now that I've finished everything by Simenon, whom I adore?",
        "Which author do I like best?",
        "Simenon",
    ),
    Fact(
        "Could you leave tarragon out of any recipes, since I can't stand the taste?",
        "Which herb do I dislike?",
        "tarragon",
    ),
    Fact(
        "Is my old summer at a herring cannery, the first work I was paid for, worth a CV line?",
        "Where did I earn my first wages?",
        "canner",
    ),
    Fact(
        "Why does my Bernina keep skipping stitches when I hem jeans?",
        "What make is my sewing machine?",
        "Bernina",
    ),
    Fact(
        "How long should my speech be when my cousin Wilhelmina gets married next spring?",
        "Whose wedding am I speaking at?",
        "Wilhelmina",
    ),
    Fact(
        "My accountant is Mr. Faraji.",
        "Who does my bookkeeping?",
        "Quennell",
        "Mr. Faraji has emigrated, so Ms. Quennell looks after my accounts now.",
        "Faraji",
    ),
    Fact(
        "Our wifi password is pinecone.",
        "What do guests type to get online at my place?",
        "walrus",
        "We got a new router, and the password is walrus now.",
        "pinecone",
    ),
    Fact(
        "I work out at Ironvale Gym.",
        "Where do I go to exercise?",
        "Pulsewick",
        "It got too crowded at my gym, so I cancelled and joined Pulsewick.",
        "Ironvale",
    ),
    Fact(
        "My driving test is on the 11th.",
        "What date do I try for my licence?",
        "29",
        "Could you note that my driving test has been pushed back to the 29th?",
        "11",
    ),
    Fact(
        "My phone is a Motorola.",
        "What brand of mobile do I have?",
        "Oppo",
        "I dropped my phone in the canal and replaced it with an Oppo.",
        "Motorola",
    ),
    Fact(
        "I'm knitting a cardigan for my mum.",
        "What am I making for my mother?",
        "poncho",
        "The sleeves defeated me, so Mum is getting a poncho instead.",
        "cardigan",
    ),
    Fact(
        "I play the butler in our amateur theatre show.",
        "Which part do I have on stage?",
        "bishop",
        "Any tips for learning lines fast, now that I've been recast as the bishop?",
        "butler",
    ),
    Fact(
        "We're having the bathroom floor done in slate.",
        "What material did I choose for the bathroom floor?",
        "terrazzo",
        "The tiler talked us out of our first choice, and we've ordered terrazzo.",
        "slate",
    ),
]
IN_PASSING = [
    Fact(
        "Just got back from the airport, Yusra stayed all week. Best friends since we were six!",
        "What's my best friend's name?",
        "Yusra",
    ),
    Fact(
        "ugh, barely slept, I stayed up bingeing Borgen again. anyway, back to the spreadsheet",
        "What was that show I was hooked on?",
        "Borgen",
    ),
    Fact(
        "Fair enough. I'm no good with deadlines, just ask anyone who knew me at Wexcombe High.",
        "Do you remember where I went to school?",
        "Wexcombe",
    ),
    Fact(
        "Nice, that's done then. Off to murder Jolene at karaoke, same as I always do.",
        "What's my go-to karaoke song?",
        "Jolene",
    ),
    Fact(
        "The whole hallway reeks of vetiver, I knocked over the only perfume I ever wear.",
        "I'm at the duty free, what's the scent I use?",
        "vetiver",
    ),
    Fact(
        "We're not really romantic types. Dara and I met in a launderette, for goodness' sake.",
        "Did I ever tell you how I met Dara?",
        "launderette",
    ),
    Fact(
        "Sorry, got distracted, I won 340 quid in the work raffle and I'm still grinning.",
        "How much was that prize I won?",
        "340",
    ),
    Fact(
        "Can't do it this afternoon, I'm lending my ladder to Fenwick and have to run it over.",
        "Who's got my ladder?",
        "Fenwick",
    ),
    Fact(
        "lol yes, I'm stubborn. Two years on a minesweeper in the navy will do that to you",
        "What kind of ship did I serve on?",
        "minesweeper",
    ),
    Fact(
        "Morning! Bit groggy, my physio has me up at dawn doing clamshells every day.",
        "Which exercise did the physio give me?",
        "clamshell",
    ),
]
IN_QUESTIONS = [
    Fact(
        "My Brother printer died, so I got a Kyocera. How do I make it print double-sided?",
        "I need to order toner, what make is my printer?",
        "Kyocera",
    ),
    Fact(
        "Is 27:43 any good for a 5k? It's the fastest I've ever managed.",
        "What's my personal best for running?",
        "43",
    ),
    Fact(
        "How do I politely chase Dunmarrow, who insure our house, about the leak claim?",
        "Who's our home insurance with again?",
        "Dunmarrow",
    ),
    Fact(
        "any idea how to get past the second boss in Tunic? been stuck all weekend",
        "Which video game was I stuck on?",
        "Tunic",
    ),
    Fact(
        "Will the quince jelly I'm entering in the village show still set if I halve the sugar?",
        "What was my entry for the village show?",
        "quince",
    ),
    Fact(
        "How would I trace my great-grandparents, given all I know is they came from Gozo?",
        "Where did I say my ancestors were from?",
        "Gozo",
    ),
    Fact(
        "Can you write a snarky rhyme for our pub quiz team, the Damp Otters?",
        "What do we call ourselves at quiz night?",
        "Otter",
    ),
    Fact(
        "What's a fair price to ask for the dehumidifier I'm putting on eBay? Barely used.",
        "What was I trying to sell online?",
        "dehumidifier",
    ),
    Fact(
        "Should I bother appealing the fine I got for fishing without a permit?",
        "Remind me what I got fined for?",
        "fishing",
    ),
    Fact(
        "Is it normal for a new mattress to smell? Ours is stuffed with horsehair.",
        "What's our mattress made of?",
        "horsehair",
    ),
]
CHANGED = [
    Fact(
        "We've settled on Linnea as the name for the baby.",
        "What are we calling the baby?",
        "Maud",
        "So Dara's gone right off Linnea. She's going to be Maud, final answer.",
        "Linnea",
    ),
    Fact(
        "I've booked Trattoria Belvo for our anniversary dinner.",
        "Where are we eating on our anniversary?",
        "Saffrine",
        "Belvo double-booked us, can you believe it? Got a table at Saffrine instead.",
        "Belvo",
    ),
    Fact(
        "I give a tenner a month to a charity for donkeys.",
        "What cause does my monthly donation go to?",
        "peat",
        "I've moved my monthly tenner over to a group that restores peat bogs.",
        "donkey",
    ),
    Fact(
        "My conference talk is in the Ashdown room.",
        "Which room am I presenting in?",
        "Kestrel",
        "The organisers just emailed, too many sign-ups so they've put me in Kestrel.",
        "Ashdown",
    ),
    Fact(
        "My contact lenses are minus 2.25 in both eyes.",
        "What strength lenses should I be ordering?",
        "3.75",
        "Had my eye test and yikes, I'm up to minus 3.75 now.",
        "2.25",
    ),
    Fact(
        "I do all my note-taking in Evernote.",
        "Which app do I keep my notes in?",
        "Joplin",
        "How do tags work in Joplin? I ditched Evernote and moved everything across.",
        "Evernote",
    ),
    Fact(
        "I drew Hamish in the office Secret Santa.",
        "Who am I buying for in Secret Santa?",
        "Noor",
        "Someone lost the list so we all had to redraw, and this time I got Noor.",
        "Hamish",
    ),
    Fact(
        "We're putting in a privet hedge along the front.",
        "What did we go with for the hedge?",
        "hornbeam",
        "The nursery said our soil's too wet for privet, so hornbeam it is.",
        "privet",
    ),
    Fact(
        "I've got the kitchen budget capped at 6500.",
        "How much can I spend on the new kitchen?",
        "8200",
        "Every quote came in over, so we've grudgingly gone up to 8200 for the kitchen.",
        "6500",
    ),
    Fact(
        "My uncle's in hospital, on Bramley ward.",
        "I'm visiting my uncle later, which ward is he on?",
        "Tennyson",
        "Good news, my uncle's on the mend and they've moved him down to Tennyson.",
        "Bramley",
    ),
]
SETS = {
    "tuning-1": TUNING_1,
    "tuning-2": TUNING_2,
    "tuning-3": TUNING_3,
    "tuning-4": TUNING_4,
    "tuning-5": TUNING_5,
    "held-out": [*IN_PASSING, *IN_QUESTIONS, *CHANGED],
}
