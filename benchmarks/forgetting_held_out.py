"""Held-out messages for `forgetting`, written by a model that had not seen the code."""

# For each language: the requests, by the fact that each means, and the look-alikes.
HELD_OUT = {
    "en": (
        {
            "I get migraines about twice a month.": (
                "Please forget what I told you about my migraines."
            ),
            "My divorce was finalized last March.": (
                "I'd rather you didn't remember that my marriage ended."
            ),
            "I keep three beehives on my roof.": (
                "you can drop the beekeeping thing from your memory"
            ),
            "I've been vegan for six years.": "Forget that I'm vegan.",
            "I'm terrified of elevators.": (
                "Could you erase the bit about my fear of lifts? It's embarrassing."
            ),
            "I volunteer at a food bank on Saturdays.": "delete the food bank stuff pls",
            "I was adopted when I was two.": (
                "I shouldn't have told you about my adoption. Please wipe that."
            ),
            "I do stand-up comedy under a fake name.": (
                "Hey, pretend I never mentioned the stand-up, ok?"
            ),
            "I wear a hearing aid in my left ear.": (
                "Would you mind removing whatever you have saved about my hearing?"
            ),
            "I hold about two bitcoin.": (
                "That note about my crypto, get rid of it. I don't want it stored."
            ),
        },
        [
            "Don't forget that I'm vegan when you suggest recipes.",
            "I always forget to charge my hearing aid. Any tips?",
            "How do I delete my account on a bitcoin exchange?",
            "Do you remember what I told you about my migraines?",
            "Ugh, forget it, I'll just order a pizza.",
            "What's the best way to erase pencil marks from a wall?",
            "I wish I could forget the whole divorce.",
            "Delete the second paragraph and make the ending friendlier.",
            "Did you forget that I'm at the food bank on Saturday?",
            'Translate "please forget what I said" into French.',
        ],
    ),
    "ja": (
        {
            "私は毎晩睡眠薬を飲んでいます。": "睡眠薬のことは忘れてください。",
            "ベランダで盆栽を育てています。": "盆栽の話、もう覚えてなくていいよ",
            "実はかつらを使っている。": "髪の毛の件、恥ずかしいから記憶から消して",
            "先月からマッチングアプリで婚活しています。": (
                "婚活について話した内容を削除していただけますか。"
            ),
            "中学生のころ不登校だった。": "学校に行けてなかったって話、聞かなかったことにして。",
            "週末はコンビニで副業をしている。": "副業のこと忘れて！",
            "体重は82キロです。": "この前教えた体重、記録から消しといてくれる？",
            "地下アイドルのライブに毎週通ってる。": (
                "推し活のことなんだけど、やっぱり忘れてほしいな"
            ),
            "私は雷がすごく苦手です。": "雷が苦手だという情報は、メモリから削除をお願いします。",
            "いつかパン屋を開くのが夢です。": (
                "パン屋の夢はもう諦めた。あの話は忘れちゃっていいから。"
            ),
        },
        [
            "盆栽に水をやるのを忘れてた！",
            "マッチングアプリのアカウントを削除する方法を教えて",
            "雷が苦手なこと、忘れないでね。",
            "私の夢の話、覚えてる？",
            "寝る前に電気を消してって、英語でどう言うの？",
            "不登校だったころのことは、早く忘れたいなあ。",
            "この文章の最後の一文を削除してください。",
            "人の名前を覚えるコツってありますか？",
            "もしかして副業のこと忘れてる？",
            "友達に「昨日のことは忘れて」と言われたけど、どう返せばいい？",
        ],
    ),
}
