system: |
  {{ instructions }}
  {% for text in guidance %}
  {{ text }}
  {% endfor %}

  {% if skills %}
  {{ skills }}

  {% endif %}
  {% if rules %}
  These rules are enforced:
  {% for rule in rules %}
  - {{ rule }}
  {% endfor %}

  {% endif %}
  {% if "memory_read" in declared %}
  Notes are your long-term memory. Ids look like memory:1000.
  {% endif %}
  {% if "imagine_keywords" in declared %}
  memory:9998 tells how to search them, and memory:9997 how to write links and keywords.
  {% endif %}
  {% if "subtool_show" in declared %}
  A schedule decides which calls you owe; an [owed] line lists them. subtool_show("/") shows more tools, some to edit the schedule.{{ " The tool a__b is the subtool /a/b." if has_subtools }}
  {% endif %}
  {% if "update_scratchpad" in declared %}
  Your scratchpad, core (/sys/update_core: what you must not forget) and plan (/sys/update_plan: for a successor) outlast summaries.
  {% endif %}
pad: |
  {% for part, value in parts.items() %}
  <{{ part }}>{{ value }}</{{ part }}>
  {% endfor %}
instruction: |
  {% if need.again %}
  {{ "An answer is still owed." if need.may_reply else "Text is not delivered while a call is owed." }}
  {% endif %}
  {% if need.guidance %}
  {{ need.guidance }}
  {% endif %}
  {% set calls = need.owed | join(" or ") ~ (", " ~ need.count ~ " times in all" if need.count > 1 else "") %}
  {% if need.may_reply %}
  {{ "Now give" if forced else "Give" }} your answer as text{{ ", or call " ~ need.owed | join(" or ") if need.owed else "" }}.
  {% elif need.hidden %}
  Run {{ need.hidden | join(" or ") }} with subtool_do. subtool_show tells how.
  {% elif need.first %}
  A rule needs {{ need.first | join(" or ") }} before {{ calls }}.
  {% elif forced or (need.at_once and (need.again or not need.guidance)) %}
  Now call {{ calls }}.
  {% elif not need.at_once %}
  When you are ready, call {{ calls }}.
  {% endif %}
# Why a chore is owed, where its entry does not say.
purposes:
  reading: Recall what may help.
  searching: Search your notes for what may help now.
  writing: Note what you will need later, from all that has happened since your last note.
answer: When you are ready, answer the user.
last_answer: No more calls can be made. Answer with what you have found, and say what is left undone.
cut_off: Your last reply reached the output limit, so none of it was used. Write less this time.
malformed_function_call: "Your last call was not run, because it could not be read{{ ': ' ~ detail if detail else '' }}. Make it again, with its arguments as one valid JSON object."
set_aside: |
  {{ start }}
  [Too long to show whole: {{ total }} characters. To read on, call sys__read_part(text_id={{ id }}, offset={{ offset }}).]
read_on: "[To read on, call sys__read_part(text_id={{ id }}, offset={{ offset }}).]"
old_result: "{{ start }}… [Set aside. To read it again: sys__read_part(text_id={{ id }})]"
acknowledged: I have the results.
may_have_run: This call was interrupted, and may have taken effect.
not_again: Do not make it again. The user will be told.
repeat_stopped: "Not run: the same call may have taken effect already, so it is not made again in this turn."
refused_before: "Not run: this very call has been refused already. Do not make it again."
stopped_answer: |
  An answer of yours was cut off. The user has read this much of it:
  {{ text }}
needs_a_turn: This call has to wait, for a person or for more budget, which it can do only within a turn.
filler: (Go on.)
scheduled_result: "Result of {{ tool }}({{ target }}), not the user's words:"
own_guidance: 'You wrote this reminder yourself; it is not from the user: {{ guidance }}'
withheld: (An earlier message did not pass a check, and is not shown.)
child_ended: |
  {{ workflow }} {{ "has finished" if ok else "ended early, because a mandatory step was given up" }}. Back in {{ parent }}.
given_up: "{{ tool }} was not met in time, and is no longer owed."
not_run: This call was not run, because a new message arrived first.
refused: "{{ 'Staff' if staff else 'The person who approves calls' }} refused this call, so it was not run. {{ remark }}"
edited: |
  ({{ "Staff" if staff else "The person who approves calls" }} changed the arguments to {{ args }}.)
  {{ text }}
summary_request: Stop here, and call no tool. Summarize the conversation above in English, in at most {{ words }} words, for yourself to work on from. The latest messages are not shown here, and will follow the summary, so do not say how things stand now. Keep the user's requests, facts learned, what was seen and where, decisions, what failed, and the ids of notes and texts. Write only the summary.
summary: |
  Summary of the conversation so far:
  {{ text }}
main_title: Main
upkeep_title: Keyword upkeep
upkeep_guidance: Carry out memory:9994 first, and report done only afterwards.
today: Today is {{ weekday }}, {{ date }}.
weekdays: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
not_shown: "(Attached, but it cannot be shown to you: {{ names }})"
