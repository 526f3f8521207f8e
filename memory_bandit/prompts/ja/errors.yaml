unknown_tool: |
  「{{ name }}」というツールはありません。サブツールは subtool_show("/") で一覧できます。最も近いのは次のツールです:
  {{ manual }}
unknown_path: 「{{ name }}」には何もありません。最も近いのは「{{ nearest }}」です。
directory_called: '{{ path }} はツールではなくディレクトリです。中身は subtool_show("{{ path }}") で見られます。'
no_subtool_name: subtool_name には {{ name }} ではなく、"/sys/show_plan" のようなパスを指定してください。
arguments: |
  呼び出しは実行されませんでした。{{ problems | join("") }}次のように呼んでください:
  {{ manual }}
not_an_object: 引数は1つのJSONオブジェクトにしてください。
missing_argument: 引数 {{ name }} がありません。
unknown_argument: "{{ name }} という引数はありません{{ '（近いのは ' ~ nearest ~ '）' if nearest else '' }}。"
bad_argument: "{{ name }} の値が正しくありません（{{ detail }}）。"
crashed: "{{ tool }} は失敗しました: {{ cause }}"
privileged_spent: "{{ tool }} は1ターンに1回だけで、もう使いました。この呼び出しは実行されていません。"
privileged_not_owed: "この返答の時点で {{ tool }} は義務ではなかったため、実行されていません。[owed] の行に出たら呼んでください。"
schedule_fixed: このエージェントのスケジュールは編集できないため、実行されていません。
outside_read_tools: "返答した手順は読み取り専用のため、書き込みをする {{ tool }} は実行されていません。"
outside_null_tools: "返答した手順で求められていたのは{{ '答え' if owed == 'reply' else ' ' ~ owed ~ ' ' }}だけのため、{{ tool }} は実行されていません。"
only_an_answer: "いまは答えしか受け付けられないため、{{ tool }} は実行していません。"
not_schedulable: 「{{ name }}」はターンを締めくくるもので、予定に入れられるのはタスクだけです。別のツールを選んでください。
owes_subtool_do: subtool_do ではなく、サブツール自体のパスを指定してください。
takes_no_arg: arg を指定できるのは、{{ tools | join("、") }} のどれか1つだけの項目です。
unknown_note: 「{{ name }}」というメモはありません。IDは memory:1000 の形です。
unknown_workflow: 「{{ name }}」というワークフローはありません。{{ known | join("、") }} から選んでください。
workflow_frozen: "{{ workflow }} はピン w のため編集できません。{{ '編集できるのは ' ~ others | join('、') ~ ' です。' if others else '他に編集できるものはありません。' }}"
workflow_kept: "{{ workflow }} は、ピン d があるか必須の項目から実行されるため、削除できません。"
workflow_running: "{{ workflow }} は実行中です。終わってから削除してください。"
workflow_top_level: "{{ workflow }} はタスクが開始するもので、子としては実行できません。他のものは /sys/workflow_list で見られます。"
workflow_pin: pin に指定できるのは、空、"w"、"d"、"wd" です。
entry_frozen: "{{ tool }} の項目はピン write のため変更できません。"
no_such_entry: "{{ workflow }} に該当する項目がありません。/sys/bandit_list と同じツール・対象・exec_mode・aux_prompt を指定してください。"
too_many_entries: 1つのワークフローの項目は {{ limit }} 個までです。既存の項目を変更してください。
too_many_workflows: ワークフローは {{ limit }} 個までです。先にどれかを削除してください。
second_workflow_do: 1回の応答で始められるワークフローは1つで、{{ workflow }} が始まるところです。終わってからもう一度呼んでください。
too_deep: ワークフローの入れ子は {{ limit }} 段までのため、開始しませんでした。
too_many_children: 1ターンに開始できるワークフローは {{ limit }} 個までのため、開始しませんでした。
unknown_text: テキスト {{ id }} はありません。{% if known %}最近のものは {{ known | join("、") }} です。{% endif %}
reply_called: reply はツールではありません。答えるときは、そのまま文章で書いてください。
