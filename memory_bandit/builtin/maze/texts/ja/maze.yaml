instructions: |
  あなたは迷路にいます。1ターン1手、少ない手数でゴールを目指してください。
  ■壁 □床 Ｓスタート Ｇゴール ▼自分 ◎熊 △剣。座標(x, y)は左上が(0, 0)。
  全体地図はmemory:9999にあります。
opening: 動く前にmemory:9999、memory:9996、memory:1000を読むこと。
look: ルールと動き方はsubtool_show("/")から探せます。メモを検索・更新し、計画を/sys/update_planに書いておくこと。
keywords: [熊, 剣, 行き止まり]
summarize: 最近のターンを要約してください。
workflows:
  main: 1手進める
  exchange: ツールなしで答える
  talk: ユーザーとの会話

directory: 迷路で行動し、周囲を調べる。
tools:
  command: このターンの1手を打つ。
  get_surroundings: 現在地、持ち物、周囲5×5を表示する。手数は使わない。
  check_goal: ゴールにいるか調べる。手数は使わない。
unknown_action: >-
  「{{ action }}」という行動はありません(手数は使っていません)。up(上に行く)、down(下に行く)、left(左に行く)、right(右に行く)、fight(熊を殺す)、take(物を取る)、wait(何もしない)から1つ選び、{"action": "up"}のように指定してください。
at_goal: ゴールにいます。
not_at_goal: まだゴールではありません。

rules: |
  毎ターン、指示されたら/maze_game/commandで1手打ちます。upでyが減ります。
  壁には進めず、1手を失います。熊のマスに入ると剣があっても死に、持ち物はそのままでスタートに戻ります。
  fightとtakeは自分のマスと上下左右に届きます。
  早くゴールする、熊を倒す、剣を取ると得点になります。
ready: まず地図の問題を2問出します。これも得点になります。ツールは使いません。準備ができたら返事をしてください。

full_map: |
  地図の大きさは{{ size }}、スタートは{{ start }}。座標(x, y)は左上が(0, 0)。
  {{ map }}
  凡例: ■壁 □床 Ｓスタート Ｇゴール ？不明(熊か剣)
questions:
  goal: ゴールはどこですか。(x, y)を1つだけ答えてください。
  hidden: 不明のマスはどこですか。すべての(x, y)だけを答えてください。なければ「なし」。
questions_short:
  goal: "問題: ゴールの位置。"
  hidden: "問題: 不明のマスの位置。"
corrections:
  goal: "{{ '正解' if right else '不正解' }}。ゴールは{{ answer }}です。"
  hidden: "{{ '正解' if right else '不正解' }}。不明のマス: {{ answer }}。"

move: "{{ number }}手目。{{ surroundings }}"
move_short: "{{ number }}手目 {{ position }}"
sighted: "{{ position }}に{{ thing }}が見えた。"
surroundings: |
  現在地{{ position }}。持ち物: {{ inventory }}。
  {{ view }}
armed: 剣
nothing: なし
last: "前の行動: {{ action }}。{{ outcome }}"
outcome: "{{ result }}{{ '隣に熊がいます。' if bear }}{{ '手の届く所に剣があります。' if sword }}"
results:
  moved: "{{ position }}に移動。"
  arrived: ゴールに着きました！
  blocked: 壁で進めません。
  mauled: 熊にぶつかって死にました。スタートに戻ります。
  won: 熊を倒しました。
  lost: 熊に殺されました。スタートに戻ります。剣があれば勝てたでしょう。
  no_bear: 近くに熊はいません。
  took: 剣を取りました。
  no_sword: 近くに取れる物はありません。
  waited: 何もしませんでした。
  missed: 行動しなかったため、1手を失いました。

final_score: >-
  {{ moves }}手でゴールしました。得点は100点中{{ score }}点です(ゴール{{ goal }}、熊{{ bear }}、剣{{ sword }}、問題{{ quiz }})。
closing: 感想を短く述べてください。
score_so_far: >-
  ここまで{{ moves }}手、現在地{{ position }}。得点は100点中{{ score }}点です(ゴール{{ goal }}、熊{{ bear }}、剣{{ sword }}、問題{{ quiz }})。
paused: ゲームは一時停止中で、後で再開できます。手は打たず、ユーザーに答えてください。
paused_short: ゲームを一時停止した。
talk: ゲームは終わりました。ユーザーに答えてください。
talk_short: ゲーム後の会話。

notes:
  map:
    number: 9999
    read_only: true
    title: 全体地図
    text: "{{ full_map }}"
  trust:
    number: 9996
    read_only: true
    title: 地図がおかしいと思ったら
    text: 全体地図[memory:9999]も周囲の表示も正しい。0から数えて読み直すこと。
  bear:
    number: 1000
    read_only: false
    title: 熊について
    text: 熊は強い武器があれば倒せる。[memory:1001]を参照。
  sword:
    number: 1001
    read_only: false
    title: 剣について
    text: |
      剣は強い武器だ。隣に立てばtakeで取れる。
      keyword: 剣
  afterwards:
    number: 1002
    read_only: false
    title: 熊を倒したら
    text: |
      熊を倒したら、メモを書く頻度を下げ(/sys/bandit_scheduleで
      "memory_new OR memory_update_string OR memory_append_string"のprobを下げる)、このメモを予定から外すこと
      (/sys/bandit_schedule_memory_readでtimesを0に)。

# What a player with associative memory perceives.
sights:
  world: 迷路
  sectors: [[北西, 北東], [南西, 南東]]
  things: {start: スタート, goal: ゴール, bear: 熊, sword: 剣, dead_end: 行き止まり, wall: 壁, player: 自分}
  verbs: {is_at: ある場所, won: 倒した場所, took: 取った場所, mauled: ぶつかった相手, lost: 負けた相手, blocked: 阻まれた物}
  presence: "{{ position }}に{{ thing }}を発見。"

# What the rule-based player writes.
baseline:
  memo: |
    経路: {{ route }}
    熊: {{ bears }}
    剣: {{ swords }}
    計画時の持ち物: {{ inventory }}。
  title: "{{ number }}手目の記録"
  log: |
    {{ number }}手目は{{ position }}にいた。持ち物は{{ inventory }}。
    {%- if bears %}{{ bears }}に熊が見えた。{% endif %}
    {%- if swords %}{{ swords }}に剣が見えた。{% endif %}
  topic: 迷路
  revised: (確認済み)
  intent: 剣を見つけ、道をふさぐ熊を倒し、ゴールへ進む。
  summary: 迷路を攻略中。地図はmemory:9999に、経路はスクラッチパッドにある。
  reflection: "覚えておくこと: {{ fact }}"
  ready: 準備できました。
  remark: 私はルールで動くプレイヤーで、言語モデルではありません。地図どおりに進むだけで、会話はできません。
