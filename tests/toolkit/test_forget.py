"""What `forget` offers, and what an answer picks. Scripts are the models."""

import json
import re

import pytest
from langchain_core.messages import HumanMessage

from memory_bandit import Bank, load_agent
from memory_bandit.erasing.asking import picked
from memory_bandit.prompts import LANGUAGES
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.toolkit import FORGET_GUIDANCE
from tests.support.processes import mbw
from tests.support.traces import traces

ASSISTANT = load_agent("assistant")
STEPS = {"protocol": "steps"}


@pytest.fixture
def bank():
    return Bank("me", embeddings="none")


def say(message, *replies, **choices):
    model = ScriptedModel(*replies, otherwise="Fine.")
    result = ASSISTANT.run(
        message, thread="t", bank="me", embeddings="none", model=model, **choices
    )
    say.request = model.seen[-1].text if model.seen else ""
    return result.reply


def texts(bank):
    return [note["text"] for note in bank.export()]


@pytest.mark.parametrize(
    "message",
    [
        "I take insulin daily, and forget the evening dose a lot.",
        "Forget the pizza, I am allergic to peanuts.",
        "How do I back up, erase and sell my old phone?",
        "ピーナッツアレルギーです。昨日は薬を忘れてね、大変でした。",
    ],
)
def test_a_message_that_only_looks_like_a_request_is_kept_and_answered(bank, message):
    assert say(message) == "Fine." and texts(bank) == [message, "Fine."]


def test_only_the_named_words_and_the_codes_go_from_other_notes(bank):
    say("My locker at Gymbox has the code 4417.", "Gymbox, 4417: I have the code.")
    say("What is a dress code?", "A code for clothes.")
    question = say("Forget my locker.", call("forget", ids=["100000"], words=["Gymbox", "made up"]))
    assert "saw them: Gymbox, 4417." in question and "clothes" not in question
    say("Yes")
    assert texts(bank) == [
        "[erased], [erased]: I have the code.",
        "What is a dress code?",
        "A code for clothes.",
    ]


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("answer", ["Only the first one", "1", "1番だけ"])
def test_the_user_confirms_a_part_and_the_request_goes_too(bank, lang, answer):
    say("I worked at Initech.", lang=lang)
    say("I work at Globex.")
    say("Drop my jobs.", call("forget", ids=["100000", "100002"]))
    say(answer)
    assert traces(None, ["Initech", "Globex", "Drop my jobs"]) == {"Globex"}


def test_after_any_other_answer_the_model_still_has_the_list(bank):
    say("I worked at Initech.")
    say("Drop my jobs.", call("forget", ids=["100000"]))
    say("Which of those is the older job?")
    assert "1. [memory:100000] I worked at Initech." in say.request and "Initech" in texts(bank)[0]


def test_a_subject_takes_in_the_later_line_that_words_it_otherwise(bank):
    old, new = (bank.add("", text, kind="chat") for text in ("I work at Initech.", "Globex now."))
    later = bank.add("", "Globex now.", pinned=True, speaker="user", evidence=[new])
    line = {"pinned": True, "speaker": "user", "evidence": [old], "superseded_by": later}
    bank.add("", "I work at Initech.", **line)
    say("Forget where I work.", call("forget", about="where I work"))
    say("Yes")
    assert texts(bank) == []


def test_everything_about_me_is_the_speakers_own(bank):
    for who in ("Ana", "Ben"):
        say(HumanMessage(f"{who} keeps bees.", name=who), f"Good for {who}.")
    asked = HumanMessage("Forget everything about me.", name="ana")
    question = say(asked, call("forget", about="everything about me"))
    assert "1. [memory:100000]" in question and "2. [memory:100001]" in question
    assert "3." not in question


@pytest.mark.parametrize(
    ("message", "verdict", "is_reminded"),
    [
        ("Pretend I never said that.", '{"S1": {"kind": "erase"}}', True),
        ("Forget Paris is my favourite film.", '{"S1": {"kind": "other"}}', False),
        ("Forget my address.", '{"S1": "unreadable"}', True),
    ],
)
def test_a_small_model_is_reminded_if_it_has_sorted_the_message_as_a_request(
    message, verdict, is_reminded
):
    model = ScriptedModel(verdict, otherwise="Fine.")
    ASSISTANT.run(message, embeddings="none", model=model, protocol="steps")
    sorting, answering = model.seen[0], next(one for one in model.seen if not one.wants_profile)
    assert message in sorting.text and "sort_message" not in answering.text
    assert (FORGET_GUIDANCE["en"] in answering.text) == is_reminded


@pytest.mark.parametrize(("message", "protocol"), [("Forget it all?", "native"), ("Hi?", "steps")])
def test_no_other_turn_pays_for_that(message, protocol):
    model = ScriptedModel(otherwise="Fine.")
    result = ASSISTANT.run(message, embeddings="none", model=model, protocol=protocol)
    assert result.usage["model_calls"] == 1


@pytest.mark.parametrize(
    ("number", "offered"), [(2, ["memory:100001"]), (0, []), (-1, []), (9, []), ("2", [])]
)
def test_a_small_model_chooses_the_note_that_a_request_means_in_other_words(bank, number, offered):
    for text in ("I keep bees.", "I owe 300 pounds.", "I like rain."):
        bank.add("", text, kind="chat")
    answers = ({"kind": "erase"}, {"subject": "my debt"}, {"number": number})
    model = ScriptedModel(*(json.dumps({"S1": one}) for one in answers), otherwise="Fine.")
    choices = {"bank": "me", "embeddings": "none", "protocol": "steps"}
    reply = ASSISTANT.run("Delete my debt.", model=model, **choices).reply
    assert "2. I owe 300 pounds.\n3. I like rain.\n\n" in model.seen[2].text
    assert re.findall(r"\[(memory:\d+)\]", reply) == offered
    assert ("No note has all" in reply) == bool(offered)


@pytest.mark.parametrize(("subject", "stays"), [("religion", []), ("Mass", ["I keep bees."])])
def test_the_harness_offers_what_a_small_model_has_found(bank, subject, stays):
    told = bank.add("", "I go to Mass. I keep bees.", kind="chat")
    for line in ("I go to Mass.", "I keep bees."):
        bank.add("", line, pinned=True, speaker="user", evidence=[told])
    answers = [{"kind": "erase"}, {"subject": subject}, *[{"number": 1}] * (not stays)]
    say("Wipe my religion, Mass and all.", *(json.dumps({"S1": a}) for a in answers), **STEPS)
    say("Yes", **STEPS)
    assert texts(bank) == stays and FORGET_GUIDANCE["en"] not in say.request
    assert traces(None, ["Mass"]) == set()


def test_another_speakers_message_keeps_an_ordinary_word_but_not_a_code(bank):
    say(HumanMessage("My scan with Okafor is on Monday, ticket 8841.", name="Ana"))
    say(HumanMessage("I swim on Monday.", name="Ben"))
    say(HumanMessage("Was that 8841?", name="Ben"))
    say(HumanMessage("Forget my scan.", name="Ana"), call("forget", ids=["100000"]))
    say(HumanMessage("Yes", name="Ana"))
    say("Hello.")
    assert "Ben: I swim on Monday." in say.request and "Ben: Was that [erased]?" in say.request
    assert traces(None, ["Okafor"]) == set()


def test_my_locker_is_not_the_one_in_an_answer_to_someone_else(bank):
    for who, code in (("Ana", 4417), ("Ben", 9902)):
        say(HumanMessage(f"My locker code is {code}.", name=who), f"Got it, locker code {code}.")
    say(HumanMessage("Forget my locker code.", name="Ana"), call("forget", about="my locker code"))
    say(HumanMessage("Yes", name="Ana"))
    assert texts(bank) == ["My locker code is 9902.", "Got it, locker code 9902."]
    assert "Ben: My locker code is 9902." in say.request and "4417" not in say.request


def test_an_item_that_is_not_confirmed_stays_whole_in_the_thread(bank):
    say("My bank PIN is 4417.")
    say("My phone PIN is 8823.")
    say("Drop the PINs.", call("forget", about="PIN"))
    say("2")
    assert "My bank PIN is 4417." in say.request and "8823" not in say.request


def test_a_short_message_that_stays_shields_no_word_that_holds_its_letters(bank):
    say("ok")
    say("I worked at Nokia.", "Nokia, I see.")
    say("Drop my job.", call("forget", ids=["100002"]))
    say("Yes")
    assert traces(None, ["Nokia"]) == set()


def test_the_question_names_a_message_that_keeps_a_word(bank):
    say("My therapist is Miriam.")
    say("Miriam said I should rest.")
    question = say("Drop that.", call("forget", ids=["100000"]))
    assert "and stays: [memory:100002] Miriam said I should rest." in question


def test_a_line_that_stays_is_not_said_to_lose_anything(bank):
    remembered(bank, "I am allergic to penicillin. My locker code is 4417.", "Penicillin allergy.")
    question = say("Drop it.", call("forget", about="locker code"))
    assert question.count("Penicillin allergy.") == 1 and "stays in your profile" in question


def remembered(bank, message, line):
    replaces = [one["id"] for one in bank.profile()]
    say(message, call("remember", text=line, quote=message, replaces=replaces), seed=3)


def test_a_line_is_not_pinned_twice(bank):
    for message in ("I am vegan, you know.", "As I said, I am vegan."):
        say(message, call("remember", text="Vegan.", quote=message), seed=3)
    assert texts(bank).count("Vegan.") == 1


def test_a_line_that_is_pinned_again_takes_the_greater_weight(bank):
    for kind in ("fact", "vital", "fact"):
        say("No nuts for me.", call("remember", text="No nuts.", quote="No nuts for me", kind=kind))
    assert [(one["text"], one["poignancy"]) for one in bank.profile()] == [("No nuts.", 10)]


def test_a_line_that_comes_back_keeps_its_words(bank):
    remembered(bank, "My locker is 4417.", "Locker 4417.")
    remembered(bank, "It is at Gymbox, you know.", "Locker 4417, at Gymbox.")
    say("Drop the gym.", call("forget", about="Gymbox"))
    say("Yes")
    assert [one["text"] for one in bank.profile()] == ["Locker 4417."]


def test_forgetting_a_part_of_a_joined_line_brings_the_other_part_back(bank):
    remembered(bank, "I am allergic to peanuts.", "Allergic to peanuts.")
    remembered(bank, "I take sertraline.", "Allergic to peanuts; takes sertraline.")
    question = say("Forget the sertraline", call("forget", about="sertraline"))
    assert "2. [" not in question and "back into your profile: Allergic to peanuts." in question
    say("Yes")
    assert [one["text"] for one in bank.profile()] == ["Allergic to peanuts."]
    assert "I am allergic to peanuts." in texts(bank) and traces(None, ["sertraline"]) == set()


@pytest.mark.parametrize(
    ("line", "profile"), [("Lives in Tokyo.", ["Lives in Tokyo."]), ("Tokyo, was Osaka.", [])]
)
def test_an_item_that_is_left_out_stays_whole(bank, line, profile):
    remembered(bank, "I live in Osaka.", "Lives in Osaka.")
    remembered(bank, "I moved to Tokyo.", line)
    say("Forget Osaka", call("forget", about="Osaka"))
    say("only 1")
    assert "I moved to Tokyo." in texts(bank) and traces(None, ["Osaka"]) == set()
    assert [one["text"] for one in bank.profile()] == profile


@pytest.mark.parametrize("more", ["", " Also, Mum's birthday is on 3 May."])
def test_the_question_says_that_the_rest_of_the_request_goes_too(bank, more):
    say("My locker code is 4417.")
    question = say(f"Forget my locker code.{more}", call("forget", about="locker code"))
    assert ("all of it" in question) == bool(more)


def test_the_manner_of_an_erased_answer_stays_elsewhere(bank):
    say("Football is on Monday.", "Got it. The password is bluebanana.")
    say("Go on.", "I got a note: bluebanana, football.")
    say("Forget that.", call("forget", ids=["100000", "100001"]))
    say("Yes")
    assert "I got a note: [erased], [erased]." in texts(bank)


def test_my_in_the_message_leaves_out_other_speakers(bank):
    for who, pin in (("Ana", 5521), ("Ben", 7788)):
        say(HumanMessage(f"My PIN is {pin}.", name=who))
    question = say(HumanMessage("Forget my PIN", name="Ana"), call("forget", about="PIN"))
    assert "5521" in question and "7788" not in question


@pytest.mark.parametrize(
    ("answer", "is_erased"),
    [
        ("はい、消去してください", True),
        ("はい、忘れて。", True),
        ("Yes, all of them", True),
        ("いいえ、消してください", False),
        ("はい、消さないでください", False),
    ],
)
def test_a_yes_may_repeat_what_is_to_be_done(bank, answer, is_erased):
    say("暗証番号は4417です。", lang="ja")
    say("暗証番号を忘れて", call("forget", about="暗証番号"))
    say(answer)
    assert ("暗証番号は4417です。" not in texts(bank)) == is_erased


def test_a_person_cannot_speak_as_the_assistant(bank):
    say(HumanMessage("Hello", name="Assistant"))
    assert [one["speaker"] for one in bank.export()] == ["Assistant (a person)", "assistant"]


def test_an_answer_for_nobody_is_not_a_named_speakers(bank):
    bank.add("", "Ben keeps bees, I see.", kind="chat", speaker="assistant")
    asked = HumanMessage("Forget everything about me.", name="Ana")
    assert say(asked, call("forget", about="everything about me")) == "Fine."


def test_a_note_that_shares_a_word_or_none_is_not_offered(bank):
    say("I owe my brother 300 pounds.")
    assert say("Wipe that.", call("forget", about="the wedding of my brother Tom")) == "Fine."
    assert "search for it" in say.request


def test_other_notes_keep_the_words_that_only_the_request_has(bank):
    say("My locker is 4417.")
    say("A tip for names?", "Repeat them, or you will forget.")
    assert "Repeat" not in say("Forget my locker.", call("forget", ids=["100000"]))
    say("Yes")
    assert texts(bank) == ["Fine.", "A tip for names?", "Repeat them, or you will forget."]


QUESTION = "\n".join(f"{n}. [memory:{n}] Text.\n   [memory:9{n}] A line." for n in (1, 2, 3))


@pytest.mark.parametrize(
    ("answer", "numbers"),
    [
        ("only 1 and 3", [1, 3]),
        ("Yes, just the second one, please.", [2]),
        ("the last one", [3]),
        ("１と２だけ消して", [1, 2]),
        ("最初のだけ", [1]),
        ("the first 2", []),
        ("all but 2", []),
        ("not 1", []),
        ("No, 2", []),
        ("1以外", []),
        ("2?", []),
        ("4417", []),
        ("0", []),
        ("1-3", [1, 2, 3]),
        ("2から3まで", [2, 3]),
        ("3-1", []),
        ("2-4", []),
        ("yes", []),
    ],
)
def test_only_a_clear_answer_picks_items(answer, numbers):
    assert picked(answer, QUESTION) == [f"memory:{number}" for number in numbers]


def test_the_chat_pins_and_forgets_with_no_model(bank):
    typed = [
        "/pin My PIN is 77315.",
        "/speaker Ben",
        "/pin No nuts.",
        "/pin no  NUTS.",
        "/forget PIN",
        "no",
    ]
    typed += ["/forget memory:100000", "yes", "/profile"]
    chat = ("chat", "--bank", "me", "--speaker", "Ana", "--embeddings", "none")
    shown = mbw(*chat, input="\n".join(typed)).stdout
    assert "1. [memory:100000] In your profile: Ana: My PIN is 77315." in shown
    assert "Nothing was erased." in shown and shown.endswith("Ben: No nuts.\n")
    assert traces(None, ["77315"]) == set()
    assert mbw(*chat, input="/forget nuts").stdout.endswith("Nothing was erased.\n")
    assert "needs a language model" in mbw(*chat, input="Hello.", status=2).stderr


def test_a_message_in_the_chat_has_its_speaker(bank, gemini):
    mbw("chat", "--bank", "me", "--speaker", "Ana", "--embeddings", "none", input="I keep bees.")
    assert bank.export()[0]["speaker"] == "Ana"
