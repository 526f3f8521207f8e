guide: |
  Work one step at a time. A step is one line of JSON: {"call": {"name": "tool", "arguments": {...}}}

  Tools:
  {% for tool in tools %}
  - {{ tool }}
  {% endfor %}
  - reply({{ "the fields of your answer" if typed else "text: string" }}): Give the user your answer.
gather: |
  {% if need.guidance %}
  {{ need.guidance }}
  {% endif %}
  {% if message %}
  The request: "{{ message }}"
  {% endif %}
  Do you still lack a fact for this? Then look it up. Not used yet: {{ unused | join(", ") }}. If you have every fact, say {{ ready }}.
act: |
  {% if need.guidance %}
  {{ need.guidance }}
  {% endif %}
  {% set calls = need.owed | join(" or ") %}
  {% if need.may_reply %}
  {% if message %}
  The user said: "{{ message }}"
  {% endif %}
  {{ "Now," if answers else "Call a tool if you need one. Otherwise," }} what do you, the assistant, say back to them? Give it with reply{{ ", or call " ~ calls if calls and not answers else "" }}.
  {% else %}
  {% if message and not need.at_once %}
  The request: "{{ message }}"
  {% endif %}
  {% if need.first %}
  Now call {{ need.first | join(" or ") }}, and after it {{ calls }}.
  {% elif has_other_work %}
  Make your next call. When the rest is done, call {{ calls }}.
  {% else %}
  Now call {{ calls }}.
  {% endif %}
  {{ need.owed_line }}
  {% endif %}
fill: "Now give the arguments of {{ signature }}"
source: |
  Nobody has given you the {{ need.draft.unsourced | join(" and the ") }} for {{ need.draft.doubted }}.
  {% if ready %}
  Which tool will tell you? If you have worked it out yourself, say {{ ready }}.
  {% else %}
  Copy it from the conversation, or get it from a tool. If you have worked it out yourself, make the call again.
  {% endif %}
