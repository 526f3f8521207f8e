system: |
  {{ instructions }}

  Your tool use follows a schedule.
  - Each instruction ends with an [owed] line. Meet every item with a successful call; ";" separates items, and for "A OR B" either will do. "reply" is met by a text answer. You may use other tools first.
  - Notes are your long-term memory. Ids look like memory:1000; in a note, [memory:1000] is a link and a line "keyword: a, b" sets keywords. Read memory:9998 (searching) and memory:9997 (writing).
  - subtool_show("/") reveals more tools, including those that edit your schedule.
  - Older conversation gets summarized. Your core context, plan and scratchpad survive, and come with each briefing. The core (/sys/update_core) is for what you must not forget. Write the plan (/sys/update_plan) for a successor who has not seen this conversation.
briefing: |
  {{ text }}
  {% for part, value in pad.items() if value %}
  <{{ part }}>{{ value }}</{{ part }}>
  {% endfor %}
instruction: |
  {% if rung in ("reminder", "forced") %}
  This is still owed. {{ "" if may_reply else "Text does not count and is not delivered; only a successful call does." }}
  {% endif %}
  {% if guidance %}
  {{ guidance }}
  {% endif %}
  {% if may_reply %}
  Now give your answer as text{{ ", or call " ~ names | join(" or ") if names else "" }}.
  {% else %}
  Now call {{ names | join(" or ") }}{{ ", " ~ count ~ " times in all" if count > 1 else "" }}.
  {% endif %}
filler: (Go on.)
scheduled_result: |
  Scheduled {{ tool }}({{ target }}):
  {{ text }}
child_ended: |
  {{ workflow }} {{ "has finished" if ok else "ended early, because a mandatory step was given up" }}. Back in {{ parent }}.
given_up: "{{ tool }} was not met in time, and is no longer owed."
not_run: This call was not run, because a new message arrived first.
refused: "The user refused this call, so it was not run. {{ remark }}"
edited: |
  (The user changed the arguments to {{ args }}.)
  {{ text }}
summary_request: |
  Below is the older part of an agent's conversation. Summarize it in English, in at most {{ words }} words, for the same agent to work on from. Keep the user's requests, facts learned, decisions, what failed, and note ids. Write only the summary.

  {% for kind, text in entries %}
  <{{ kind }}>{{ text }}</{{ kind }}>
  {% endfor %}
summary: |
  Summary of the conversation so far:
  {{ text }}
main_title: Main
summarize_turns: Write a note that sums up the last few turns.
upkeep_title: Keyword upkeep
upkeep_guidance: Carry out memory:9994 first, and report done only afterwards.
