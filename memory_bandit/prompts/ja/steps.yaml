guide: |
  1ステップずつ進めます。ステップは1行のJSONです: {"call": {"name": "ツール名", "arguments": {...}}}

  ツール:
  {% for tool in tools %}
  - {{ tool }}
  {% endfor %}
  - reply({{ "答えの各フィールド" if typed else "text: string" }}): ユーザーに答えを返します。
gather: |
  {% if need.guidance %}
  {{ need.guidance }}
  {% endif %}
  {% if message %}
  依頼:「{{ message }}」
  {% endif %}
  足りない情報があれば調べてください。まだ使っていないツール: {{ unused | join(", ") }}。情報がそろっていれば {{ ready }} を選んでください。
act: |
  {% if need.guidance %}
  {{ need.guidance }}
  {% endif %}
  {% set calls = need.owed | join(" か ") %}
  {% if need.may_reply %}
  {% if message %}
  ユーザーの発言:「{{ message }}」
  {% endif %}
  {% if last_words %}
  {{ last_words }}
  {% endif %}
  {{ "計算や調べものを頼まれたら、そのツールを呼んでください。それ以外は " if is_unplanned }}reply でユーザーに答えて{{ "、または " ~ calls ~ " を呼んで" if may_call else "" }}ください。ユーザーになりきらず、相手に話しかけてください。
  {% else %}
  {% if message and not need.at_once %}
  依頼:「{{ message }}」
  {% endif %}
  {% if need.first %}
  いま {{ need.first | join(" か ") }} を呼び、その後で {{ calls }} を呼んでください。
  {% elif has_searched and not need.at_once %}
  {% if briefing and not message %}
  いまの状況:「{{ briefing }}」
  {% endif %}
  いま見つけたメモには、これについて何と書いてありますか。それに従って {{ calls }} を呼んでください。
  {% elif has_other_work %}
  次の呼び出しをしてください。ほかの作業が済んだら {{ calls }} を呼びます。
  {% else %}
  いま {{ calls }} を呼んでください。
  {% endif %}
  {{ need.owed_line }}
  {% endif %}
plan: |
  {% if need.guidance %}
  {{ need.guidance }}
  {% endif %}
  {% if uncovered %}
  ユーザーの発言の続き:「{{ uncovered }}」
  {% elif message %}
  ユーザーの発言:「{{ message }}」
  {% endif %}
  この発言のうち、何かをする、または調べるよう頼んでいるのはどの部分ですか。その部分を順にそのまま書き写し、それを行うツールの名前を添えてください: {"plan": [{"quote": "...", "tool": "..."}]}
repair: |
  {{ failed }} は失敗しました。足りなかったものを調べる、または行うツールはどれですか。{{ "引数が誤っていたなら直してください。" if may_retry else "" }}{{ "" if is_first_repair else "どれも役に立たなければ、reply でユーザーに伝えてください。" }}
fill: |
  {% if quote %}
  次:「{{ quote }}」
  {% elif lacking %}
  これは {{ lacking }} のための呼び出しです。
  {% endif %}
  次のツールの引数を書いてください: {{ signature }}
note: |
  上の記録を最初から最後まで読み、後で必要になる事実をすべて書き留めてください。それだけで意味の通る短い日本語の文を、事実ごとに1つ書きます: {"call": {"name": "memory_new", "arguments": {"facts": ["..."]}}}
  {{ need.owed_line }}
