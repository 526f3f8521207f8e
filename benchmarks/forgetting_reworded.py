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

MORE_REWORDED = {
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
