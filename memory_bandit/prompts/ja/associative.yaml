directory: これまでに見た場所と、気づいたことからの考察。
tools:
  show_places: 見たことのある場所をツリーで表示する。address(世界:地域:区画)を渡すとその下だけを表示する。
  write_reflection: 考察を、根拠となるメモのIDとともに保存する。poignancyは重要度で、1(些細)から10(重大)。

briefing: |
  {% if new_places %}
  新しい場所: {{ new_places }}か所(/associative/show_placesで確認できます)。
  {% endif %}
  {% for title, lines in [("気づいたこと:", noticed), ("思い出したこと:", retrieved), (heading, material)] if lines %}
  {{ title }}
  {{ lines | join("\n") }}
  {% endfor %}
recalled: "{{ line }}({{ turn }}ターン目{{ '。その後: ' ~ later if later else '' }})"
reflect_on: "振り返りの材料:"

reflection_title: 振り返り
guidance: >-
  最近気づいたことから何が言えるでしょうか。今後に役立つ結論を1回に1つ、重複しないように書き、根拠となるメモのIDをevidenceに挙げてください。
written: "{{ id }}として保存しました(深さ{{ depth }})。"
incomplete: >-
  保存していません。考察と、1つ以上のメモのIDの両方が必要です。例:
  {"thought": "...", "evidence": {{ ids[:2] | tojson }}}
no_evidence: >-
  保存していません。「{{ given }}」というメモは存在しないか、期限切れです。根拠にできるメモ:
  {{ ids | join(", ") }}。例: {"thought": "...", "evidence": {{ ids[:2] | tojson }}}

places: |
  見たことのある場所:
  {{ lines | join("\n") }}
  {% if more %}
  (ほかに{{ more }}か所。addressを指定すると、その下を表示します。)
  {% endif %}
place: "{{ name }}{{ ' ' ~ points | join(', ') if points }}{{ ' 通行不可' if collision }}"
places_short: (場所の一覧は表示済み)
no_places: まだどの場所も見ていません。
unknown_place: >-
  「{{ address }}」という場所は見ていません。いちばん近いのは「{{ nearest }}」です。addressを省くと全体を表示します。
