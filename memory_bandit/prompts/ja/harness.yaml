system: |
  {{ instructions }}

  ツールはスケジュールに従って使います。
  - 指示の最終行 [owed] の各項目を、呼び出しの成功で果たしてください。「;」は区切り、「A OR B」はどちらでも可、「reply」は文章での返答です。先に他のツールを使っても構いません。
  - メモは長期記憶です。IDは memory:1000 の形で、本文の [memory:1000] はリンク、「keyword: a, b」の行はキーワードです。memory:9998（探し方）と memory:9997（書き方）を読んでください。
  - subtool_show("/") で、スケジュール編集など他のツールが見つかります。
  - 古い会話は要約されますが、コア・計画・下書きは残り、毎ターン示されます。コア（/sys/update_core）には忘れてはならないことを、計画（/sys/update_plan）にはこの会話を知らない後任向けの方針を書きます。
briefing: |
  {{ text }}
  {% for part, value in pad.items() if value %}
  <{{ part }}>{{ value }}</{{ part }}>
  {% endfor %}
instruction: |
  {% if rung in ("reminder", "forced") %}
  まだ果たされていません。{{ "" if may_reply else "文章は数に入らず、相手にも届きません。呼び出しの成功が必要です。" }}
  {% endif %}
  {% if guidance %}
  {{ guidance }}
  {% endif %}
  {% if may_reply %}
  文章で答えて{{ "、または " ~ names | join(" か ") ~ " を呼んで" if names else "" }}ください。
  {% else %}
  {{ names | join(" か ") }} を{{ "合計" ~ count ~ "回" if count > 1 else "" }}呼んでください。
  {% endif %}
filler: （続けてください）
scheduled_result: |
  予定されていた {{ tool }}({{ target }}) の結果:
  {{ text }}
child_ended: |
  {{ workflow }} は{{ "終わりました" if ok else "必須の手順を果たせず、途中で終わりました" }}。{{ parent }} に戻ります。
given_up: "{{ tool }} は果たされないまま打ち切られました。"
not_run: 先に新しいメッセージが届いたため、この呼び出しは実行されませんでした。
refused: "ユーザーが拒否したため、この呼び出しは実行されませんでした。{{ remark }}"
edited: |
  （ユーザーが引数を {{ args }} に変更しました）
  {{ text }}
summary_request: |
  以下は、あるエージェントの会話の古い部分です。同じエージェントが作業を続けられるよう、日本語で{{ words * 2 }}字以内に要約してください。ユーザーの依頼、分かった事実、決めたこと、失敗したこと、メモのIDは残します。要約だけを書いてください。

  {% for kind, text in entries %}
  <{{ kind }}>{{ text }}</{{ kind }}>
  {% endfor %}
summary: |
  これまでの会話の要約:
  {{ text }}
main_title: メイン
summarize_turns: ここ数ターンの出来事をまとめたメモを書いてください。
upkeep_title: キーワードの手入れ
upkeep_guidance: まず memory:9994 の手順を実行し、終わってから完了を報告してください。
