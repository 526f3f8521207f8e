after: |
  {% set calls = after | map("join", " か ") | join(" と ") %}
  {% set alike = "同じ " ~ same | join("、") ~ " で " if same else "" %}
  {% set when = "このターンで " if this_turn else "" %}
  {% set act = tool ~ " を呼ぶ" if tool else "答える" %}
  {% if since %}
  {{ when }}{{ since | join(" か ") }} を使ったら、{{ act }}前に毎回 {{ alike }}{{ calls }} を成功させます。
  {% else %}
  {{ act }}のは、{{ when }}{{ alike }}{{ calls }} が成功した後に限ります。
  {% endif %}
  {% if may_fail %}
  失敗した場合は、そのことを伝えて答えてかまいません。
  {% endif %}
check: "{{ tool or '回答' }}{{ ': ' ~ policy if policy else ' は事前に検査され、拒否されることがあります。' }}"
output: "回答は、次のスキーマに合うJSONオブジェクト1つだけにします: {{ schema }}"
lack: |
  {% set calls = tools | join(" か ") ~ ("（" ~ args | join("、") ~ "）" if args else " ") %}
  先に{{ "、最後の " ~ since ~ " より後で" if since else "、このターンで" if this_turn else "" }} {{ calls }}を成功させる必要があります。{{ "直近の呼び出しは成功していません。" if tried else "" }}
call_stopped: "実行しませんでした。{{ reasons | join(' ') }}{{ 'いま自分で ' ~ first | join(' か ') ~ ' を呼んでください。' if first else '' }}"
answer_stopped: "回答は相手に届いていません。{{ reasons | join(' ') }}{{ '直してから、もう一度ユーザーに答えてください。' if again else '' }}"
output_invalid: "指定のJSONオブジェクトになっていません（{{ problems | join('、') }}）。"
made_up: "{{ names | join('、') }} の値はユーザーの発言にも結果にもありません。{{ tools | join(' か ') or '他のツール' }} で正しい値を調べてください。"
check_overdue: 検査が時間内に終わりませんでした。
check_raised: "検査に失敗しました（{{ error }}）。"
no_reason: ルールにより拒否されました。
reason: "{{ tool or '回答' }}: {{ reason }}"
where: "{{ tool ~ ' を呼ぶ' if tool else '答える' }}のは、{{ expression }} が成り立つときに限ります。"
not_true: "次の条件が成り立っていません: {{ expression }}"
expression_failed: "ルール「{{ name }}」を検査できませんでした（{{ cause }}）。"
at_most: |
  {% set names = tools | join(" と ") %}
  {% set scope = {"turn": "1ターンに", "bank": "ほかの会話も含めて"}.get(within, "") ~ (per | join("、") ~ " ごとに" if per else "") %}
  {% if of %}
  {{ names }} の {{ of }} の合計は、{{ scope }} {{ limit }} までです。
  {% else %}
  {{ names }} を使えるのは、{{ scope }}{{ "合わせて" if tools | length > 1 else "" }} {{ limit }} 回までです。
  {% endif %}
over_limit: "{{ rule }}これまでの合計は {{ used }} です。"
no_number: "{{ name }} は数値で指定してください。"
not_after: |
  {{ {"turn": "同じターンで ", "bank": "どの会話でも "}.get(within, "") }}{{ "同じ " ~ same | join("、") ~ " で " if same else "" }}{{ others | join(" か ") }} を使った後は、{{ tool ~ " を呼べません" if tool else "答えられません" }}。
erased: ルールの確認に必要な内容が消去されているため、この呼び出しを許可できるか判断できません。
too_late: "{{ tool }}{{ '（' ~ args | join('、') ~ '）' if args else ' ' }}の後には行えません。"
confirm: "{{ tool }} はユーザーの同意があったときだけ実行されます。確認は自動で行われるので、そのまま呼んでください。"
unconfirmed: "ユーザーは次の内容にまだ同意していません: {{ question }}"
question: "{{ call }} を実行してよろしいですか？"
described_question: "{{ description }}。よろしいですか？"
unapproved: この呼び出しには人の承認が必要です。
questions: |
  {% for question in questions %}
  {{ loop.index }}. {{ question }}
  {% endfor %}
  以上をすべて実行してよろしいですか？
asked_again: "前回の実行は途中で中断されたため、すでに反映されている可能性があります。{{ question }}"
not_confirmed: |
  実行しませんでした。ユーザーに「{{ question }}」と尋ねましたが、返事は単純な同意ではありませんでした。返事はこの後に続きます。
wrong_source: |
  {% set named = {"user": "ユーザーの発言", "instructions": "指示"} %}
  {{ name }} には、{% for source in sources %}{{ named.get(source, source ~ " の結果") }}{{ "か" if not loop.last else "" }}{% endfor %}にある値しか使えません。この値はそこにありません。
how_to_confirm: よろしければ「はい」とだけお答えください。
shared_id: 実行しませんでした。複数の呼び出しが同じ id を持っています。1つずつ呼んでください。
