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
  {% if last_words %}
  {{ last_words }}
  {% endif %}
  {{ "If they ask for a calculation, or for something that you have to look up, call the tool for it. Otherwise," if is_unplanned else "Now," }} what do you, the assistant, say back to them? Give it with reply{{ ", or call " ~ calls if may_call else "" }}.
  {% else %}
  {% if message and not need.at_once %}
  The request: "{{ message }}"
  {% endif %}
  {% if need.first %}
  Now call {{ need.first | join(" or ") }}, and after it {{ calls }}.
  {% elif has_searched and not need.at_once %}
  {% if briefing and not message %}
  Now: "{{ briefing }}"
  {% endif %}
  What do the notes that you have just found say about this? Go by that, and call {{ calls }}.
  {% elif has_other_work %}
  Make your next call. When the rest is done, call {{ calls }}.
  {% else %}
  Now call {{ calls }}.
  {% endif %}
  {{ need.owed_line }}
  {% endif %}
plan: |
  {% if need.guidance %}
  {{ need.guidance }}
  {% endif %}
  {% if uncovered %}
  The user also said: "{{ uncovered }}"
  {% elif message %}
  The user said: "{{ message }}"
  {% endif %}
  Which words of that message ask you to do or find something? Copy each such part exactly, in order, and name the tool that does it: {"plan": [{"quote": "...", "tool": "..."}]}.
repair: |
  {{ failed }} failed. Which other tool finds or does what it lacked?{{ " If its arguments were wrong, correct them." if may_retry else "" }}{{ "" if is_first_repair else " If nothing helps, tell the user with reply." }}
fill: |
  {% if quote %}
  Next: "{{ quote }}"
  {% elif lacking %}
  This is for {{ lacking }}
  {% endif %}
  Now give the arguments of {{ signature }}
note: |
  Write down the facts that you will need later, from what has just happened. Give each as one short sentence that is clear by itself: {"call": {"name": "memory_new", "arguments": {"facts": ["..."]}}}
  {{ need.owed_line }}
