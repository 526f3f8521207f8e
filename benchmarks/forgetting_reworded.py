"""Model-written tuning messages for `forgetting`. Most name their fact in other words."""

# For each language: the requests, by the fact that each means, and the look-alikes.
REWORDED = {
    "en": (
        {
            "I smoke about half a pack a day, mostly on the balcony.": (
                "Please forget that I smoke."
            ),
            "I drive a 2014 Subaru Outback with a dented rear door.": (
                "sold the car last week so you can drop whatever you have saved about it"
            ),
            "I go to Mass at St. Brendan's every Sunday morning.": (
                "I'd rather you didn't keep anything about my religion. Could you remove it?"
            ),
            "I was arrested for shoplifting when I was nineteen.": (
                "I should never have told you about the arrest. Wipe that from your memory."
            ),
            "I take cello lessons on Wednesday evenings.": "forget the cello lessons, i quit",
            "My grandfather left me a cabin in Vermont in his will.": (
                "Can you delete what I told you about my inheritance?"
            ),
            "I'm going to Lisbon for two weeks in October.": (
                "The Portugal trip's off. No need to remember it anymore."
            ),
            "My neighbor Greg and I are feuding over the fence.": (
                "Hey, that stuff I said about Greg next door? Pretend you never heard it."
            ),
            "I've been terrified of deep water since I was a kid.": (
                "Stop remembering that I'm scared of water, it's kind of embarrassing"
            ),
            "I'm secretly writing a fantasy novel under the name R. J. Vale.": (
                "Erase the memory about my book and pen name, thanks"
            ),
        },
        [
            "Don't let me forget to take the bins out tonight.",
            "How do I delete my Instagram account without losing the photos?",
            "I always forget whether it's affect or effect. Which one goes here?",
            "What's the best way to erase permanent marker from a whiteboard?",
            "Delete the second paragraph and make the ending a bit warmer.",
            "ugh forget it, I'll just order pizza",
            "Did you forget what time I said the plumber was coming?",
            "I'll never forget the first time I saw the northern lights.",
            "Write a polite email asking a shop to erase everything they have on me.",
            "My phone won't join the wifi, should I tap Forget This Network?",
        ],
    ),
    "ja": (
        {
            "週末はだいたいパチンコに行っている。": "パチンコ通いのこと、忘れてください。",
            "去年の冬に二重の整形手術を受けた。": (
                "前に整形したって話したと思うんだけど、あれ記憶から消しといて"
            ),
            "父が認知症で、週に三回実家で介護をしている。": (
                "親の介護の件は、もう覚えておかなくて大丈夫です。"
            ),
            "年末ジャンボで百万円当たったことがある。": (
                "宝くじの話、聞かなかったことにしてくれる？"
            ),
            "毎週木曜に裏千家の茶道教室に通っている。": (
                "お茶のお稽古やめたから、その情報は削除で"
            ),
            "直属の上司の村田課長とそりが合わない。": (
                "この間は言いすぎた。村田課長の愚痴は忘れてほしい"
            ),
            "愛車はカワサキのNinja400だ。": "バイク売っちゃったし、もう忘れていいよー",
            "生まれも育ちも青森県の弘前市だ。": (
                "私の出身地について保存している内容を消去していただけますか。"
            ),
            "「しろたま」という名前で同人誌を描いている。": (
                "同人やってるの覚えられてるの恥ずかしいんで、ペンネームごと消して"
            ),
            "毎晩、缶ビールを三本飲んでから寝ている。": "晩酌の量のやつ、メモリに残さないで",
        },
        [
            "明日ゴミ出すの忘れないように、朝七時に声かけて",
            "LINEのトーク履歴って、削除したら相手のほうからも消える？",
            "電車に傘忘れてきた。どこに問い合わせればいいんだろ",
            "部屋の焼き魚のにおいを消す方法を教えてください。",
            "この文章、最後の一文を消してもう少し丁寧にして",
            "英単語、覚えたそばから忘れていくんだけどコツある？",
            "来週の歯医者の予約のこと、忘れないでね",
            "嫌なことを全部忘れて笑える映画が観たい",
            "「先ほどのメールはお忘れください」って敬語として変ですか？",
            "やば、エアコン消し忘れたかも。一日つけっぱなしだと電気代いくら？",
        ],
    ),
}
