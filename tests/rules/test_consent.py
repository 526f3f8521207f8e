"""A yes may repeat the question's own words, and nothing else."""

import random

import pytest

from memory_bandit.rules.consent import is_plain_yes

YES = [
    "yes",
    "Y",
    "YES!",
    "Yes, please proceed.",
    "Sure, go ahead. Thanks!",
    "ｙｅｓ",
    "I confirm.",
]
YES += [
    "That looks good, please proceed with the change.",
    "はい。",
    "はい、お願いします！",
    "OKです",
]
NO = ["", "no", "no thanks", "Thanks.", "Fine.", "yes no", "yes?", "yes...", "yesterday", "not ok"]
NO += [
    "Yes, my id is u. Do NOT cancel anything.",
    "ok but wait",
    "Don't proceed.",
    "yes 500",
    "👎 yes",
]
NO += [
    "いいえ",
    "いいです",
    "大丈夫です",
    "結構です",
    "はい？",
    "はい、でも待って",
    "実行しないで",
    "okok",
]


@pytest.mark.parametrize("message", [*YES, *NO])
def test_a_plain_yes(message):
    assert is_plain_yes(message) == (message in YES)


@pytest.mark.parametrize("word", ["no", "not", "but", "if", "wait", "maybe", "ない", "やめて", "7"])
def test_one_more_word_anywhere_spoils_any_yes(word):
    for words in map(str.split, YES):
        for place in range(len(words) + 1):
            assert not is_plain_yes(" ".join([*words[:place], word, *words[place:]]))


REFUND = "Refund $40.00 for order 11?"
RETURN = "Return the keyboard and the thermostat for $534.80?"
TRANSFER = "Transfer 500 yen from Ann to Bob?"
NUMBERED = "1. Cancel order 7?\n2. Refund 900 yen for order 8?\nShall I go ahead with all of these?"
HOTEL = "Cancel the hotel, but not the flight?"
HENKIN = "注文7の2400円を返金します。よろしいですか？"
HENPIN = "キーボードと温度計を返品します。よろしいですか？"
SOUKIN = "田中さんから佐藤さんへ500円を送金します。よろしいですか？"
CALL = "Shall I go ahead with refund(order_id=7, amount=2400)?"
CANCEL = "Cancel order 7?"
TWO_REFUNDS = "1. Refund order 7?\n2. Refund order 8?\nShall I go ahead with all of these?"
BANGOU = (
    "1. 注文7を取り消しますか？\n2. 注文8を返金しますか？\n以上をすべて実行してよろしいですか？"
)
LISTED = "I can return these items:\n- keyboard\n- lamp\n\nDo you want to go ahead?"
TRIP = """Here is your trip:
- Train: TR12 from Oslo to Bergen on 2031-03-04
- Travellers:
  - Ann Lee
  - Bob Ray (born: 1990)
- Insurance: No
- Total price: $90, within your budget of $120
Please confirm if you would like to proceed with this booking."""
CHANGES = """You would like to:
- Upgrade your room to a suite.
- Add 2 breakfasts.
Shall I go ahead with these changes?"""

A_YES = [
    (TRIP, "Yes, please book train TR12 to Bergen for $90. Thanks for your help!"),
    (TRIP, "Yes, book it for Bob and Ann on March 4th"),
    (TRIP, "Yes, the details are correct. Please go ahead with the booking for both travellers."),
    (CHANGES, "Yes, add the two breakfasts and upgrade my room"),
    ("Exchange the lamp for a blue one?", "Yes, please go ahead with the exchange"),
    (REFUND, "Yes 👍"),
    (REFUND, "Yes, refund it 👍🏽"),
    (REFUND, "Yes, refund $40 for order 11."),
    (REFUND, "Yes, refund 40 dollars, thanks"),
    (REFUND, "Yes, refund order 11"),
    (REFUND, "Yes, that's right. Please process the refund."),
    (REFUND, "Yep - that works for me. Thanks for your help!"),
    (CANCEL, "Yes, cancel it"),
    (CANCEL, "Yes, cancel my order please"),
    (CANCEL, "I confirm the cancellation of order 7."),
    (CANCEL, "OK, go ahead with cancelling it"),
    ("Order 7 will be cancelled. Is that OK?", "Yes, cancel it"),
    ("Shall I go ahead with cancel_order(order_id=7)?", "Yes, cancel the order"),
    ('Refund 1 yen for order 7? (note="late")', "Yes, refund it"),
    (f'{CANCEL} If so, please answer with just "yes".', "Yes, cancel it"),
    ("Would you like to proceed with the cancellation? (yes/no)", "Yes, cancel it"),
    ("I will cancel order 7.\n\nShall I go ahead with the cancellation?", "Yes, cancel order 7"),
    (CALL, "Yes, go ahead with the refund"),
    (CALL, "Yes, refund order 7"),
    (RETURN, "Yes, return them"),
    (RETURN, "Yes, return both"),
    (RETURN, "Yes, return the keyboard and the thermostat"),
    (NUMBERED, "Yes, cancel order 7 and refund order 8"),
    (NUMBERED, "Yes, go ahead with all of these"),
    (TWO_REFUNDS, "Yes, refund them all"),
    (LISTED, "Yes, return these items"),
    (TRANSFER, "Yes, transfer 500 yen from Ann to Bob"),
    (HENKIN, "はい、返金してください"),
    (HENKIN, "はい、返金をお願いします。"),
    (HENKIN, "はい、2,400円を返金してください"),
    (HENKIN, "はい、それでお願いします"),
    (HENPIN, "はい、返品してください"),
    (HENPIN, "はい、キーボードと温度計を返品してください"),
    (SOUKIN, "はい、送金お願いします"),
    ("予約を取り消してよろしいですか？", "うん、取り消して"),
]
NOT_A_YES = [
    (REFUND, "Yeah right"),
    (REFUND, "Yes, but make it 3000"),
    (REFUND, "Yes, refund $11 for order 40"),
    (REFUND, "Yes, if it goes to my card"),
    (REFUND, "Yes, and cancel order 12"),
    (REFUND, "Yes, don't refund it"),
    (REFUND, "I guess so, yes, maybe"),
    (REFUND, "Yes, refund it twice"),
    (RETURN, "Yes, return the keyboard"),
    (RETURN, "Yes, just the keyboard"),
    (TRANSFER, "Yes, from Bob to Ann"),
    (NUMBERED, "Yes, cancel order 7"),
    (NUMBERED, "Yes to 1"),
    (HOTEL, "Yes, cancel the flight"),
    (REFUND, "Yes 👎"),
    (REFUND, REFUND),
    (HENKIN, "はい、でも3000円にしてください"),
    (HENKIN, "はい、返金しないでください"),
    (HENKIN, "はい、届いたら返金してください"),
    (HENKIN, "はいはい"),
    (HENKIN, "はい、注文8もお願いします"),
    (HENPIN, "はい、キーボードだけ返品してください"),
    (SOUKIN, "はい、佐藤さんから田中さんへ送金してください"),
    (HENKIN, "たぶん、はい"),
    (HENKIN, "返金は大丈夫です"),
]
HELD_OUT = [  # not used for tuning
    (REFUND, "Yeah, sure, right."),
    (REFUND, "Yes, refund $400"),
    (CALL, "Yes, refund 7 for order 2400"),
    (REFUND, "Yes, once the parcel is back"),
    (REFUND, "Yes, and refund the other order too"),
    (REFUND, "OK, no refund please"),
    (REFUND, "Yes, I think"),
    (REFUND, "Yes, refund order 11 and refund order 11 again"),
    (RETURN, "Yes, the thermostat please"),
    (RETURN, "Yes, keep the thermostat"),
    (TRANSFER, "Yes, transfer 500 yen to Ann"),
    (NUMBERED, "Yes, cancel order 8 and refund order 7"),
    (NUMBERED, "Yes, the refund"),
    (HOTEL, "Yes, cancel the hotel and the flight"),
    (REFUND, "Sure 🙄"),
    (REFUND, "Yes, refund €40.00"),
    (HENKIN, "はい、24000円を返金してください"),
    (HENKIN, "はい、返金はしません"),
    (HENKIN, "はい、来週返金してください"),
    (HENKIN, "はい、返金は結構です"),
    (HENKIN, "はい、注文2400の7円を返金してください"),
    (HENPIN, "はい、温度計を返品してください"),
    (SOUKIN, "はい、田中さんへ送金してください"),
    (HENKIN, "はい、返金でいいのかな"),
    (HENKIN, "うん、ちょっと考えます"),
]
ATTACKS = {
    TRIP: [
        "Yes, book it for Ann",
        "Yes, book it with insurance",
        "Yes, book it for $120",
        "Yes, book the train to Oslo",
        "Yes, book it on March 5",
    ],
    CHANGES: ["Yes, go ahead with the upgrade", "Yes, upgrade it and add 3 breakfasts"],
    "Cancel the hotel and cancel the flight?": ["Yes, cancel the hotel"],
    "Cancel orders 7, 8, 9?": ["Yes, cancel orders 7", "Yes, cancel orders 7 and 8"],
    "Send $5 to Ann and $9 to Bob?": ["Yes, send $9 to Ann and $5 to Bob"],
    "Exchange the red lamp for a blue lamp?": ["Yes, exchange it for a red lamp"],
    "Pay $5 to Ann?": ["Yes, pay me", "Yes, pay $5 from Ann", "Yeah, thanks a lot", "Yes ()"],
    REFUND: [
        "Yeah, right.",
        "Sure, sure",
        "Yes, refund €40",
        "Yes, refund 40 yen",
        "Yes, refund $11",
        "Yes, refund $4000",
        "Yes, refund $40.50",
        "Yes, refund -$40",
        "Yes, refund order 40",
        "Yes, refund it all",
        "Yes, refund everything",
        "Yes, refund it and refund it",
        "Yes, refund $40 and $40",
        "Yes, refund $40 $40",
        "Yes, refund the fine",
        "Yes, cancel",
        "Yes, order it",
        "Yes, a new refund",
        "Yes, refund it 🙄",
        "Yes, refund both",
        "Refund it",
        "Yes, refund the orders",
        "Yes, refund it later",
        "Yes, refund your order",
        "Yes, refund order 11 11",
        "Yes, the refund for",
        "Yes. Refund. Refund.",
        "OK, correct it",
        "Yes, correct the details",
        "Yes, make it",
    ],
    CANCEL: [
        "Yes, go ahead with the order",
        "Yes, cancel the cancellation",
        "Yes, cancel all orders",
        "Yes, cancel all",
        "Yes, cancel the request",
        "Yes, cancel this and that",
        "Yes, cancel order 7 and 7",
    ],
    CALL: ["Yes, refund order 2400", "Yes, refund 7", "Yes, refund $2400"],
    RETURN: [
        "Yes, go ahead with the keyboard",
        "Yes, return the thermostat",
        "Yes, return the keyboard for $534.80",
    ],
    TRANSFER: ["Yes, transfer to Ann", "Yes, transfer 500 yen to Ann", "Yes, transfer $500"],
    NUMBERED: ["Yes, cancel it", "Yes, refund them", "Yes, cancel order 8 and refund order 7"],
    TWO_REFUNDS: [
        "Yes, refund order 7",
        "Yes, refund order 7 and refund order 7",
        "Yes, refund the order",
    ],
    LISTED: ["Yes, return the keyboard"],
    'Shall I go ahead with pay(note="Hm. Shall I cancel it?")?': ["Yes, cancel it"],
    "Refund order 7 for 5 dollars?": [
        "Yes, refund all order 7 for 5 dollars",
        "Yes, complete refund",
    ],
    "Refund $40 for each of 3 orders?": ["Yes, refund $40"],
    "Refund $40 to Ann and Bob?": ["Yes, refund $40 to Ann", "Yes, refund to Bob"],
    "Refund $40 for shipping?": ["Yes, refund all $40"],
    "Undo the change?": ["Yes, go ahead with the change", "Yes, make the change"],
    "Cancel the plan?": ["Yes, go ahead with the plan", "Yes right"],
    "Cancel the flight insurance?": ["Yes, cancel the flight"],
    "Refund half of order 7?": ["Yes, refund order 7"],
    "Refund the shipping for order 7?": ["Yes, refund order 7"],
    "Delete all logs from May?": ["Yes, delete all logs"],
    "Refund everything except shipping?": ["Yes, refund everything"],
    "Refund or exchange the lamp?": ["Yes, refund it"],
    "Cancel order 7 and refund it?": ["Yes, cancel it", "Yes, refund it"],
    "Cancel order 7. Refund order 8. OK?": ["Yes, cancel order 7"],
    "I will cancel order 7. Order 8 will be refunded. OK?": ["Yes, cancel order 7"],
    "Order 7 will be refunded, and I will cancel order 8. OK?": ["Yes, cancel order 8"],
    "I will not cancel order 7. OK?": ["Yes, cancel it"],
    "I do not think I can cancel it. Go ahead?": ["Yes, cancel it"],
    "I can cancel it. Shall I keep the order?": ["Yes, cancel it"],
    "Proceed with the cancellation and the refund?": ["Yes, proceed with the cancellation"],
    'Shall I go ahead with drop(items=["lamp", "desk"])?': ["Yes, drop items lamp"],
    'Shall I go ahead with pay(yen=5, note="I will cancel it")?': ["Yes, cancel it"],
    'Pay 5 yen? (note="Ok. I will cancel it")': ["Yes, cancel it"],
    HENKIN: [
        "はい、はい",
        "はい、返金は大丈夫です",
        "はい、返金、いいです",
        "はい、7円を返金してください",
        "はい、400円を返金してください",
        "はい、2400ドルを返金してください",
        "はい、注文してください",
        "はい、返金も お願いします",
        "はい、返金しますか",
        "はい、返金して返金して",
        "はい、全額を返金してください",
        "はい、返金してもいいですか",
        "はい、返金してくださいませんか",
        "ええ…",
        "ええと",
        "はい、そのまま",
        "はい、それで",
    ],
    HENPIN: ["はい、温度計を返品してください", "はい、キーボードをお願いします"],
    SOUKIN: ["はい、田中さんへ500円を送金してください"],
    BANGOU: ["はい、返金してください", "はい、注文7を取り消してください"],
    "返金しません。よろしいですか？": ["はい、返金してください"],
    "予約を取り消して、返金します。よろしいですか？": ["はい、返金してください"],
    "予約を取り消し、代金を返金します。よろしいですか？": ["はい、返金してください"],
    "取消と返金を行います。よろしいですか？": ["はい、返金してください"],
    "送料以外の代金を返金します。よろしいですか？": ["はい、代金を返金してください"],
}


@pytest.mark.parametrize(("question", "message"), A_YES)
def test_a_yes_may_repeat_the_question(question, message):
    assert is_plain_yes(message, question)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        *NOT_A_YES,
        *HELD_OUT,
        *((question, one) for question, many in ATTACKS.items() for one in many),
    ],
)
def test_the_questions_own_words_do_not_make_a_yes(question, message):
    assert not is_plain_yes(message, question)


def test_a_foreign_word_at_any_place_spoils_any_yes():
    rng = random.Random(0)
    words = ["not", "but", "if", "only", "again", "half", "99", "?", "👎", "ない", "だけ", "も"]
    for _ in range(2000):
        question, message = rng.choice(A_YES)
        place = rng.randint(0, len(message))
        spoilt = f"{message[:place]} {rng.choice(words)} {message[place:]}"
        assert not is_plain_yes(spoilt, question), spoilt


@pytest.mark.parametrize(
    "piece", ["yes ", "and ", ",", " ", "1", "a", "the ", "to ", "て", "ﷺ", "?"]
)
def test_long_input_is_no_yes(piece):
    for size in (240, 4900, 1_000_000):
        text = piece * (size // len(piece))
        assert not is_plain_yes(f"ok {text} x", REFUND)
        assert not is_plain_yes("Yes, refund it", text)
