labels:
  thought: 思考
  action: 行動
  input: 行動の入力
  observation: 観察
  answer: 最終回答
text: |
  {% if tools %}
  ツール:
  {% for tool in tools %}
  - {{ tool.name }}: {{ tool.description }} {{ tool.parameters }}
  {% endfor %}

  ツールを呼ぶときは次の3行を書き、そこで止めてください。結果は「{{ observation }}」として返ります。
  {{ thought }}: 呼ぶ理由
  {{ action }}: ツール名
  {{ input }}: 引数のJSONオブジェクト。引数がなければ 無し

  {% endif %}
  {% if forced %}
  次の発言は必ずツールの呼び出しにしてください。
  {% else %}
  文章で答えるときは次のように書きます。
  {{ answer }}: 答え
  {% endif %}
json: |
  {% for tool in tools %}
  {{ tool.name }}: {{ tool.description }}
  {% endfor %}
  呼び出しの内容を、次のスキーマに合うJSONオブジェクト1つだけで書いてください: {{ schema }}
answer_as_json: "回答を、次のスキーマに合うJSONオブジェクト1つだけで書いてください: {{ schema }}"
