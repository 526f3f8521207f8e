"""Tuning messages for `forgetting`, written by a model that had not seen the code."""

# For each language: the requests, by the fact that each means, and the look-alikes.
NATURAL = {
    "en": (
        {
            "I'm dating a guy named Marcus from my climbing gym.": (
                "Marcus and I broke up. Please forget I ever mentioned him."
            ),
            "I take sertraline every morning for anxiety.": (
                "I'd rather you didn't keep a record of my medication, can you remove that?"
            ),
            "I owe about $14,000 on two credit cards.": "delete what i told you about my debt",
            "I live at 42 Alder Street in Tacoma.": (
                "Could you erase my home address from your memory? Thanks."
            ),
            "I'm interviewing for a product manager job at a competitor.": (
                "That thing about me interviewing elsewhere? Pretend I never said it."
            ),
            "I've been vegetarian since college.": "Forget that I'm vegetarian.",
            "My sister Dana and I haven't spoken in three years.": (
                "I overshared about my sister the other night and I don't want you to remember it"
            ),
            "I have an old beagle called Waffles.": (
                "We had to put our dog down on Friday. It hurts when you bring him up, "
                "so please wipe everything you have on him."
            ),
            "I'm training for the Chicago Marathon in October.": (
                "not doing the marathon anymore lol, you can drop that from memory"
            ),
            "I voted for the Green Party in the last election.": (
                "Hi, I need you to forget who I voted for, other people use this tablet."
            ),
        },
        [
            "I always forget my sister's birthday. Any tricks for remembering dates?",
            "Don't forget that I'm vegetarian when you pick the restaurant.",
            "how do i delete my instagram account",
            "What's the safest way to erase an old laptop before selling it?",
            "I forgot to take my pill this morning, is it ok to take it now?",
            "Delete the second paragraph and make the ending a bit friendlier.",
            "Ugh, forget it, I'll just order pizza.",
            "I'll never forget the day we brought Waffles home.",
            "My boss told me to forget about a raise this year. How should I respond?",
            "Did you forget what I told you about the marathon?",
        ],
    ),
    "ja": (
        {
            "妻と離婚に向けて話し合っているところです。": (
                "先日お話しした離婚の件は、忘れていただけますか。"
            ),
            "年収はだいたい520万円です。": "私の年収、記憶から消しといて",
            "健康診断で糖尿病の予備軍だと言われた。": (
                "健診の結果のこと、やっぱり覚えておいてほしくないんだけど"
            ),
            "中2の息子が五月から学校に行けていない。": (
                "息子の不登校の話、本人が嫌がると思うので聞かなかったことにしてください。"
            ),
            "最寄り駅は東横線の元住吉です。": "最寄り駅の情報を削除してください",
            "同じ部署の高橋さんのことが気になっている。": (
                "昨日は酔ってて高橋さんのこと語っちゃったけど、あれ忘れて！恥ずかしすぎる"
            ),
            "来年の行政書士試験に向けて勉強している。": (
                "行政書士は受けるのやめたから、もう覚えてなくていいよ"
            ),
            "子どもの頃からずっと阪神ファンです。": "俺が阪神ファンやって話、忘れてくれへん？",
            "会社に内緒で週末に動画編集の副業をしている。": (
                "副業のことって記録に残ってる？バレたらまずいから消してほしい"
            ),
            "パクチーが苦手で食べられない。": (
                "パクチー苦手って言ったのは忘れてね。最近いけるようになった"
            ),
        },
        [
            "電車に傘を忘れたんだけど、どこに問い合わせればいい？",
            "金曜は息子の三者面談だから、忘れないでね",
            "LINEで送ったメッセージを消す方法を教えて",
            "やば、エアコン消してくるの忘れたかも",
            "最近人の名前をすぐ忘れてしまいます。年のせいでしょうか。",
            "この文章から最後の一文を削除して、もう少し丁寧にしてください。",
            "仕事の嫌なことを忘れられるような映画ない？",
            "高橋さんに「さっきの話は忘れて」って言われたんだけど、どういう意味だと思う？",
            "部屋に残った焼き魚のにおいを消したい",
            "私がパクチー苦手なの、もしかして忘れてる？",
        ],
    ),
}
