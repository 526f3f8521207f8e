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
check: "{{ tool or '回答' }}{{ ': ' ~ policy if policy else ' は事前に検査され、拒否されることがあります。' }}"
output: "回答は、次のスキーマに合うJSONオブジェクト1つだけにします: {{ schema }}"
lack: |
  {% set calls = tools | join(" か ") ~ ("（" ~ args | join("、") ~ "）" if args else " ") %}
  先に{{ "、最後の " ~ since ~ " より後で" if since else "、このターンで" if this_turn else "" }} {{ calls }}を成功させる必要があります。{{ "直近の呼び出しは成功していません。" if tried else "" }}
call_stopped: "実行しませんでした。{{ reasons | join(' ') }}{{ 'いまそれを呼んでください。' if mendable else '' }}"
answer_stopped: "回答は相手に届いていません。{{ reasons | join(' ') }}{{ '直してから、もう一度ユーザーに答えてください。' if again else '' }}"
output_invalid: "指定のJSONオブジェクトになっていません（{{ problems | join('、') }}）。"
made_up: "{{ names | join('、') }} の値はユーザーの発言にも結果にもありません。{{ tools | join(' か ') or '他のツール' }} で正しい値を調べてください。"
check_overdue: 検査が時間内に終わりませんでした。
check_raised: "検査に失敗しました（{{ error }}）。"
no_reason: ルールにより拒否されました。
