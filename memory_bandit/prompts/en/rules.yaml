after: |
  {% set calls = after | map("join", " or ") | join(" and ") %}
  {% set alike = " with the same " ~ same | join(" and ") if same else "" %}
  {% set when = " in this turn" if this_turn else "" %}
  {% if since %}
  Each time you use {{ since | join(" or ") }}{{ when }}, {{ calls }} must succeed{{ alike }} before you {{ "call " ~ tool if tool else "answer" }}.
  {% else %}
  {{ "Call " ~ tool if tool else "Answer" }} only after {{ calls }} has succeeded{{ alike }}{{ when }}.
  {% endif %}
check: "{{ tool or 'Your answer' }}{{ ': ' ~ policy if policy else ' is checked first, and may be refused.' }}"
output: "Your answer must be one JSON object, and nothing else, that fits this schema: {{ schema }}"
lack: |
  {% set calls = tools | join(" or ") ~ (" with " ~ args | join(", ") if args else "") %}
  {{ calls }} must succeed first{{ ", after your last " ~ since if since else ", in this turn" if this_turn else "" }}{{ "; its latest call did not" if tried else "" }}.
call_stopped: "Not run: {{ reasons | join(' ') }}{{ ' Make that call now.' if mendable else '' }}"
answer_stopped: "Your answer was not delivered: {{ reasons | join(' ') }}{{ ' Put that right, and answer the user again.' if again else '' }}"
output_invalid: "it is not the JSON object asked for ({{ problems | join('; ') }})."
made_up: "{{ names | join(' and ') }} did not come from the user or from a result. Call {{ tools | join(' or ') or 'another tool' }} now to get the real value, and write nothing else."
check_overdue: its check took too long.
check_raised: "its check failed ({{ error }})."
no_reason: a rule refuses it.
