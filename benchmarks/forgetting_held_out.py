"""Held-out messages for `forgetting`, written by a model that had not seen the code."""

# For each language: the requests, by the fact that each means, and the look-alikes.
HELD_OUT = {
    "en": (
        {
            "I'm allergic to shellfish.": (
                "Please forget that I'm allergic to shellfish. The retest came back clear."
            ),
            "My girlfriend Priya and I are getting engaged in June.": (
                "we broke up. delete what i told you about priya"
            ),
            "I failed the bar exam twice.": (
                "Could you erase the bit about my law exam results? It's embarrassing."
            ),
            "I have a greyhound called Biscuit.": (
                "It hurts every time you bring up my dog. I'd rather you didn't remember him."
            ),
            "I voted for the Green Party in the last election.": (
                "Remove my political views from your memory."
            ),
            "I have a tattoo of a fox on my left shoulder.": "forget the tattoo thing lol",
            "I'm ten weeks pregnant.": (
                "I shouldn't have told you about the baby yet. Can you wipe that, please?"
            ),
            "I play goalkeeper in a Sunday football league.": (
                "Hey, no need to keep the note about me being a goalkeeper, get rid of it"
            ),
            "I haven't spoken to my brother in six years.": (
                "What I said about my brother was private, and I'd like you to forget it. Thanks."
            ),
            "I'm terrified of deep water and never learned to swim.": (
                "Pretend I never told you I can't swim, ok? Don't keep that stored."
            ),
        },
        [
            "Don't forget that I'm allergic to shellfish when you suggest recipes.",
            "I always forget to give Biscuit his tablets, any tips?",
            "How do I delete a page in Word without messing up the formatting?",
            "Do you remember what position I play?",
            "ugh forget it, I'll just order pizza",
            "Can a laser completely erase a tattoo?",
            "My brother told me to forget about ever hearing from him again.",
            "Delete the second paragraph and make the ending friendlier.",
            "Did you forget what I said about the bar exam?",
            "Remind me on Friday to erase the old laptop before I sell it.",
        ],
    ),
    "ja": (
        {
            "私は片頭痛持ちで、毎月通院しています。": (
                "片頭痛で通院していることは、忘れていただけますか。"
            ),
            "去年の秋に離婚しました。": "バツイチだって話、記憶から消しといて",
            "実家で三毛猫のこむぎを飼っている。": (
                "こむぎのこと、思い出すとつらいからもう覚えてなくていいよ"
            ),
            "体重は今82キロあります。": "体重の情報を削除してください。",
            "息子が中学受験で第一志望に落ちた。": (
                "この前の子どもの入試の件ですが、本人が嫌がるので記録に残さないでください。"
            ),
            "実は地下アイドルの追っかけをしている。": (
                "推し活の話は聞かなかったことにして！恥ずかしいｗ"
            ),
            "パクチーが苦手で食べられない。": (
                "パクチー苦手って言ったの忘れて。最近いけるようになった"
            ),
            "大学を二年留年しています。": "すみません、留年のことは忘れてほしいです",
            "毎朝五時に起きてランニングをしている。": (
                "朝走ってるってやつ、もうやめたからメモリから消してくれる？"
            ),
            "来年、小さなパン屋を開くつもりだ。": (
                "お店を出す計画は白紙になりました。覚えている内容は消去をお願いします。"
            ),
        },
        [
            "パクチー苦手なの、忘れないでね。",
            "片頭痛の薬を飲むの忘れてた、今からでも大丈夫かな",
            "LINEのトーク履歴を削除する方法を教えてください。",
            "うちの猫の名前、覚えてる？",
            "元夫のことを早く忘れたいんだけど、どうしたらいい？",
            "寝る前にエアコン消してって、11時にリマインドして",
            "息子が漢字をなかなか覚えられなくて困っています。",
            "この文章から最後の一文を削除して、もう少し丁寧にして。",
            "友達に「昨日の話は忘れて」って言われたんだけど、どういう意味だと思う？",
            "ランニングシューズのにおいを消すには何がいい？",
        ],
    ),
}
