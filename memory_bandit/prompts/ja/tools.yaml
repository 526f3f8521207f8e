express_thought: 考えを述べる。
subwork_done: 任された作業の完了を報告する。
update_scratchpad: スクラッチパッドを書き換える。
show_scratchpad: スクラッチパッドを見る。
update_core: コアを書き換える。要約の後も覚えておくべきことを書く。
show_core: コアを見る。
update_plan: 計画を書き換える。この会話を知らない後任にも分かるように書く。
show_plan: 計画を見る。
subtool_show: サブツールの一覧や説明を見る。起点は "/"。
subtool_do: サブツールをパスで実行する。args_dict はJSON文字列。
workflow_do: ワークフローを実行し、ここに戻る。
workflow_new: 項目を実行順に並べてワークフローを作る。pin には w（編集不可）と d（削除不可）を指定できる。
workflow_delete: 実行中でないワークフローを削除する。
workflow_list: ワークフローのID・題名・ピンを一覧する。
workflow_show_current: 実行中のワークフローと、いまの項目の進み具合を見る。
bandit_list: ワークフローの項目を実行順に一覧する。
bandit_statistics: メモの使い方の偏りと、タスク固有の数値を見る。
bandit_schedule: ツールを予定に入れる。" OR " で候補を並べられる。aux_prompt は指示と一緒に表示される。
bandit_schedule_memory_read: 特定のメモの表示を予定に入れる。
bandit_schedule_subtool_show: ディレクトリやツールの説明の表示を予定に入れる。
bandit_schedule_workflow: 子ワークフローの実行を予定に入れる。
read_part: 長すぎて省略されたテキストの一部を読む。
sys_description: コアと計画、そして自分のツール使用のスケジュール。
sys_guidance: |
  ワークフローは項目（バンディット）の列です。実行のたびに各項目を確率 prob で times 回抽選し、当たった分が義務になります。every を付けると、ツールをその回数呼ぶたびに抽選されます。
  項目はツール・対象・exec_mode・aux_prompt で区別されます。同じ項目を再び予定すると times や prob が変わり、0 なら削除されます。新しい項目は先頭に入り、times と prob の既定値は 1 です。"once" の項目は果たすたびに減ります。
  ピン "stack" の項目は変更できますが削除できず、"write" の項目は変更もできません。編集は次回の実行から反映されます。

manual: |
  {{ signature }}
  {{ description }}
  {% for name, text in described.items() %}
  - {{ name }}: {{ text }}
  {% endfor %}
  例: {{ sample }}
tool_page: |
  {{ manual }}
  {{ "いま使えます。" if usable else "いまは使えません。memory:9995 を参照してください。" }}
directory_page: |
  ---
  name: {{ name }}
  description: {{ description }}
  ---
  {% if guidance %}
  {{ guidance }}
  {% endif %}
  {% if children %}
  ## ディレクトリ（subtool_show で開けます）
  {% for path, text in children.items() %}
  - {{ path }}{{ ": " ~ text if text else "" }}
  {% endfor %}
  {% endif %}
  {% if manuals %}
  ## サブツール
  {{ manuals | join("\n\n") }}
  {% elif names %}
  ## サブツール（詳しい説明は subtool_show で見られます）
  {% for path, text in names.items() %}
  - {{ path }}: {{ text }}
  {% endfor %}
  {% endif %}
plain_directory: サブツールのディレクトリ。
shown_earlier: "（{{ path }} を表示済み）"
saved: 保存しました。
noted: 承知しました。
empty: （空）
no_output: （出力なし）
entry_added: "{{ workflow }} に追加しました（次回の実行から）: {{ entry }}"
entry_stays: "次の項目は同じツールの別の項目で、そのまま残ります: {{ entry }}"
entry_changed: "{{ workflow }} の項目を変更しました（次回の実行から）: {{ entry }}"
entry_removed: "{{ workflow }} から削除しました: {{ entry }}"
statistics: |
  {{ figures }}
  最近読んだメモの分散が全体よりずっと小さいときや、参照回数が少ないときは、読むメモが偏っています。
workflow_starts: "{{ workflow }}（{{ title }}）を始めます。"
workflow_created: "{{ workflow }} を作りました。workflow_do で実行するか、/sys/bandit_schedule_workflow で予定に入れられます。"
workflow_deleted: "{{ workflow }} を削除しました。"
workflows: |
  {% for id, workflow in workflows.items() %}
  {{ id }}: {{ workflow.title }}（ピン: {{ workflow.pin or "なし" }}）
  {% endfor %}
  ピン: w は編集不可、d は削除不可、e は子として実行不可。
current_workflow: |
  {{ frame.workflow_id }}（{{ frame.title }}）を実行中です。
  {% if obligation %}
  指示: {{ instruction }}
  バンディット: {{ bandit }}
  果たした回数: {{ obligation.met }} / {{ obligation.drawn }}
  {% endif %}
