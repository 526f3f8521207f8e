system: |
  {{ instructions }}
  {% for text in guidance %}
  {{ text }}
  {% endfor %}

  {% if skills %}
  {{ skills }}

  {% endif %}
  {% if rules %}
  次のルールは強制されます:
  {% for rule in rules %}
  - {{ rule }}
  {% endfor %}

  {% endif %}
  {% if "memory_read" in declared %}
  メモは長期記憶です。IDは memory:1000 の形です。
  {% endif %}
  {% if "imagine_keywords" in declared %}
  探し方は memory:9998、リンクとキーワードの書き方は memory:9997 にあります。
  {% endif %}
  {% if "subtool_show" in declared %}
  果たすべき呼び出しはスケジュールで決まり、[owed] の行に並びます。subtool_show("/") で、スケジュール編集など他のツールが見つかります。{{ "ツール a__b はサブツール /a/b のことです。" if has_subtools }}
  {% endif %}
  {% if "update_scratchpad" in declared %}
  古い会話は要約されますが、コア・計画・スクラッチパッドは残ります。コア（/sys/update_core）には忘れてはならないことを、計画（/sys/update_plan）にはこの会話を知らない後任向けの方針を書きます。
  {% endif %}
pad: |
  {% for part, value in parts.items() %}
  <{{ part }}>{{ value }}</{{ part }}>
  {% endfor %}
instruction: |
  {% if need.again %}
  {{ "まだ返答がありません。" if need.may_reply else "呼び出しが済むまで、文章は相手に届きません。" }}
  {% endif %}
  {% if need.guidance %}
  {{ need.guidance }}
  {% endif %}
  {% set calls = need.owed | join(" か ") ~ " を" ~ ("合計" ~ need.count ~ "回" if need.count > 1 else "") %}
  {% if need.may_reply %}
  {{ "いま" if forced else "" }}文章で答えて{{ "、または " ~ need.owed | join(" か ") ~ " を呼んで" if need.owed else "" }}ください。
  {% elif need.hidden %}
  {{ need.hidden | join(" か ") }} を subtool_do で実行してください。使い方は subtool_show で分かります。
  {% elif need.first %}
  ルールにより、先に {{ need.first | join(" か ") }} を呼び、その後で {{ calls }}呼んでください。
  {% elif forced or (need.at_once and (need.again or not need.guidance)) %}
  {{ calls }}呼んでください。
  {% elif not need.at_once %}
  準備ができたら {{ calls }}呼んでください。
  {% endif %}
purposes:
  reading: 役立つことを思い出してください。
  searching: いま役立つことをメモから探してください。
  writing: 前回のメモより後に起きたこと全体から、後で必要になることを書き留めてください。
answer: 準備ができたらユーザーに答えてください。
last_answer: これ以上は呼び出せません。分かったことで答え、済んでいないことも伝えてください。
cut_off: 直前の返答は出力の上限で途切れたため、使われませんでした。もっと短く書いてください。
malformed_function_call: "直前の呼び出しは読み取れなかったため、実行されませんでした{{ '（' ~ detail ~ '）' if detail else '' }}。引数を正しいJSONオブジェクト1つにして、もう一度呼んでください。"
set_aside: |
  {{ start }}
  [全 {{ total }} 文字のため省略。続きは sys__read_part(text_id={{ id }}, offset={{ offset }}) で読めます。]
read_on: "[続きを読むには sys__read_part(text_id={{ id }}, offset={{ offset }}) を呼んでください。]"
old_result: "{{ start }}… [退避済み。読み直すには sys__read_part(text_id={{ id }})]"
acknowledged: 結果を受け取りました。
may_have_run: この呼び出しは途中で中断されました。実行済みの可能性があります。
not_again: 同じ呼び出しを繰り返さないでください。ユーザーには自動で伝えられます。
repeat_stopped: 実行しませんでした。同じ呼び出しが実行済みの可能性があるため、このターンでは繰り返せません。
refused_before: 実行しませんでした。同じ呼び出しはすでに拒否されています。繰り返さないでください。
stopped_answer: |
  あなたの回答は途中で止められました。ユーザーはここまで読んでいます:
  {{ text }}
needs_a_turn: この呼び出しは人の返答か追加の予算を待つ必要がありますが、待てるのはターンの中だけです。
filler: （続けてください）
scheduled_result: "予定されていた {{ tool }}({{ target }}) の結果（ユーザーの発言ではありません）:"
own_guidance: "あなた自身が書いた覚え書きです（ユーザーの発言ではありません）: {{ guidance }}"
withheld: （以前のメッセージは検査を通らなかったため、表示されません）
child_ended: |
  {{ workflow }} は{{ "終わりました" if ok else "必須の手順を果たせず、途中で終わりました" }}。{{ parent }} に戻ります。
given_up: "{{ tool }} は果たされないまま打ち切られました。"
not_run: 先に新しいメッセージが届いたため、この呼び出しは実行されませんでした。
refused: "{{ '担当者' if staff else '承認者' }}が拒否したため、この呼び出しは実行されませんでした。{{ remark }}"
edited: |
  （{{ "担当者" if staff else "承認者" }}が引数を {{ args }} に変更しました）
  {{ text }}
summary_request: ここで手を止め、ツールは呼ばないでください。自分が作業を続けられるよう、ここまでの会話を日本語で{{ words * 2 }}字以内に要約してください。最新のやり取りはここには含まれず、要約の後に続くので、現在の状況は書かないでください。ユーザーの依頼、分かった事実、見た物とその場所、決めたこと、失敗したこと、メモやテキストのIDは残します。要約だけを書いてください。
summary: |
  これまでの会話の要約:
  {{ text }}
main_title: メイン
upkeep_title: キーワードの手入れ
upkeep_guidance: まず memory:9994 の手順を実行し、終わってから完了を報告してください。
today: 今日は {{ date }}（{{ weekday }}）です。
weekdays: [月曜日, 火曜日, 水曜日, 木曜日, 金曜日, 土曜日, 日曜日]
not_shown: "（添付されましたが、表示できません: {{ names }}）"
