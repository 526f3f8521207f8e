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
  {{ "" if answers else "必要ならツールを呼んでください。不要なら" }}reply でユーザーに答えて{{ "、または " ~ calls ~ " を呼んで" if calls and not answers else "" }}ください。ユーザーになりきらず、相手に話しかけてください。
  {% else %}
  {% if message and not need.at_once %}
  依頼:「{{ message }}」
  {% endif %}
  {% if need.first %}
  いま {{ need.first | join(" か ") }} を呼び、その後で {{ calls }} を呼んでください。
  {% elif has_other_work %}
  次の呼び出しをしてください。ほかの作業が済んだら {{ calls }} を呼びます。
  {% else %}
  いま {{ calls }} を呼んでください。
  {% endif %}
  {{ need.owed_line }}
  {% endif %}
fill: "次のツールの引数を書いてください: {{ signature }}"
source: |
  {{ need.draft.doubted }} の {{ need.draft.unsourced | join(" と ") }} は、まだどこにも出てきていません。
  {% if ready %}
  どのツールで分かりますか。自分で導いた値なら {{ ready }} を選んでください。
  {% else %}
  会話から書き写すか、ツールで調べてください。自分で導いた値なら、同じ呼び出しをもう一度してください。
  {% endif %}
