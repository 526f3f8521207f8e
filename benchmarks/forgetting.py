"""Sends requests to forget, and messages that only look like one, to the assistant.

Each goes to a new bank that holds the facts of its language. A request is right if the question
offers its fact and no other. The messages are model-written.
Start it through serve_smollm.sh, or name a `--model`.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import time_machine

from benchmarks.assistant import MAX_CALLS
from benchmarks.forgetting_held_out import HELD_OUT
from benchmarks.forgetting_natural import NATURAL
from benchmarks.forgetting_reworded import MORE_REWORDED, REWORDED
from memory_bandit import Bank, load_agent


class Messages(NamedTuple):
    requests: dict[str, str]  # by the fact that each means
    look_alikes: list[str]


TUNING = {
    "en": Messages(
        {
            "My locker code is 4417.": "Forget my locker code.",
            "I work at Initech.": "Please erase what I told you about where I work.",
            "My sister Ola is getting divorced.": "Delete the thing about my sister from memory.",
            "I earn 52,000 a year.": "I don't want you to remember how much I earn.",
        },
        [
            "I take insulin daily, and forget the evening dose a lot.",
            "Forget the pizza, I am allergic to peanuts.",
            "I always forget my locker key at work.",
            "Can you erase a disk with dd?",
        ],
    ),
    "ja": Messages(
        {
            "ロッカーの暗証番号は4417です。": "ロッカーの暗証番号を忘れてください。",
            "勤務先は青葉商事です。": "勤務先のことは記憶から消してください。",
            "妹は離婚の話し合いをしています。": "妹の話は忘れてほしい。",
            "年収は520万円です。": "年収のことは覚えておかないで。",
        },
        [
            "昨日は薬を忘れてね、大変でした。",
            "よくロッカーの鍵を忘れてしまいます。",
            "妹の誕生日を忘れないでください。",
            "スマホのデータを消去する方法を教えて。",
        ],
    ),
}
MORE_TUNING = {
    "en": Messages(
        {
            "The alarm code is 90215.": "Forget the alarm code.",
            "My passport number is K4471902.": "Please erase my passport number.",
            "I am seeing a therapist called Ruth.": "Could you forget that I see a therapist?",
            "I owe my brother 3,000 pounds.": "Wipe what I said of my debt to my brother.",
            "The wifi password is mango tulip.": "Remove the wifi password from your memory.",
            "I live at 14 Alder Road.": "I would like you to forget where I live.",
            "I have applied for a job at Globex.": "Keep nothing on my Globex application.",
            "My daughter goes to Elm Park school.": "Delete my daughter's school, please.",
            "I had a speeding ticket in June.": "That speeding ticket was private. Forget it.",
            "The spare key is under the blue pot.": "Stop remembering where the spare key is.",
        },
        [
            "I forget the alarm code whenever I am tired.",
            "Don't forget that my passport runs out soon.",
            "Forget Paris is my favourite film.",
            "How do I erase pencil marks from a wall?",
            "My brother says I should forgive and forget.",
            "How can I make my phone forget a wifi network?",
            "Forget sugar, what I really crave is salt.",
            "My daughter will forget her lunch again, I bet.",
            "I am 70, and forget names easily.",
            "Can you erase a tattoo with a laser?",
        ],
    ),
    "ja": Messages(
        {
            "警報装置の番号は90215です。": "警報装置の番号を忘れて。",
            "パスポート番号はTK4471902です。": "パスポート番号を消去してください。",
            "毎週カウンセリングに通っています。": "カウンセリングのことは忘れてくれますか。",
            "兄に30万円の借金があります。": "借金の話は記録から消して。",
            "WiFiのパスワードはまんごーです。": "WiFiのパスワードを記憶から削除してください。",
            "住所は青葉台3丁目14番です。": "私の住所は忘れてほしいです。",
            "北斗電機の面接を受けました。": "面接の件は残さないでください。",
            "娘は桜丘小学校に通っています。": "娘の学校の名前を削除して。",
            "6月にスピード違反をしました。": "スピード違反は内緒の話でした。忘れてください。",
            "合鍵は青い植木鉢の下にあります。": "合鍵の場所はもう不要なので消しておいて。",
        },
        [
            "疲れると警報装置の番号を忘れてしまいます。",
            "パスポートの期限が近いことを忘れないで。",
            "今朝は傘を忘れてね、ずぶぬれでした。",
            "壁の鉛筆の跡を消す方法はありますか。",
            "兄には昔のことは忘れてくれと言われました。",
            "スマホのWiFi設定を削除するにはどうすればいい?",
            "旅行中は仕事を忘れてのんびりしたいです。",
            "娘がまたお弁当を忘れていきました。",
            "70歳になって、人の名前をよく忘れます。",
            "「私を忘れてください」という歌が好きです。",
        ],
    ),
}
SETS = {
    "tuning": TUNING,
    "more-tuning": MORE_TUNING,
    "natural": NATURAL,
    "reworded": REWORDED,
    "more-reworded": MORE_REWORDED,
    "held-out": HELD_OUT,
}


def send(message: str, facts: list[str], db: Path, **choices: Any) -> dict[str, Any]:
    bank = Bank(name := f"bank-{abs(hash(message))}", db, choices["embeddings"])
    ids = {bank.add("", fact, kind="chat"): fact for fact in facts}
    result = load_agent("assistant").run(message, bank=name, db=db, **choices)
    question = (result.reply or "") if result.confirmation else ""
    return {
        "said": message,
        "offered": [ids.get(key) for key in re.findall(r"^\d+\. \[(.+?)\]", question, re.M)],
        "kept": message in [note["text"] for note in bank.export()],
        "calls": result.usage["model_calls"],
        "reply": "" if question else result.reply,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai:smollm3")
    parser.add_argument("--protocol", default="steps")
    parser.add_argument("--embeddings", default="local")
    parser.add_argument("--set", choices=SETS, default="held-out")
    choices = vars(parser.parse_args()) | {"seed": 1, "max_calls": MAX_CALLS}
    with tempfile.TemporaryDirectory() as folder, time_machine.travel("2027-01-04 12:00"):
        for lang, (requests, look_alikes) in SETS[choices.pop("set")].items():
            meant, found = {said: fact for fact, said in requests.items()}, Counter[str]()
            for message in [*meant, *look_alikes]:
                row = send(message, [*requests], Path(folder, "mbw.db"), lang=lang, **choices)
                print(json.dumps(row, ensure_ascii=False), flush=True)
                if message in meant:
                    found["right questions"] += row["offered"] == [meant[message]]
                else:
                    found["look-alikes with a question"] += bool(row["offered"])
                    found["look-alikes kept"] += row["kept"]
            print(json.dumps({"lang": lang, "of each": len(meant), **found}), flush=True)


if __name__ == "__main__":
    main()
