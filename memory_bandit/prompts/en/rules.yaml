after: |
  {% set calls = after | map("join", " or ") | join(" and ") %}
  {% set alike = " with the same " ~ same | join(" and ") if same else "" %}
  {% set when = " in this turn" if this_turn else "" %}
  {% if since %}
  Each time you use {{ since | join(" or ") }}{{ when }}, {{ calls }} must succeed{{ alike }} before you {{ "call " ~ tool if tool else "answer" }}.
  {% else %}
  {{ "Call " ~ tool if tool else "Answer" }} only after {{ calls }} has succeeded{{ alike }}{{ when }}.
  {% endif %}
  {% if may_fail %}
  If it fails, you may answer all the same, and say so.
  {% endif %}
check: "{{ tool or 'Your answer' }}{{ ': ' ~ policy if policy else ' is checked first, and may be refused.' }}"
output: "Your answer must be one JSON object, and nothing else, that fits this schema: {{ schema }}"
lack: |
  {% set calls = tools | join(" or ") ~ (" with " ~ args | join(", ") if args else "") %}
  {{ calls }} must succeed first{{ ", after your last " ~ since if since else ", in this turn" if this_turn else "" }}{{ "; its latest call did not" if tried else "" }}.
call_stopped: "Not run: {{ reasons | join(' ') }}{{ ' Call ' ~ first | join(' or ') ~ ' yourself now.' if first else '' }}"
answer_stopped: "Your answer was not delivered: {{ reasons | join(' ') }}{{ ' Put that right, and answer the user again.' if again else '' }}"
output_invalid: "it is not the JSON object asked for ({{ problems | join('; ') }})."
made_up: "{{ names | join(' and ') }} did not come from the user or from a result. Call {{ tools | join(' or ') or 'another tool' }} now to get the real value, and write nothing else."
check_overdue: its check took too long.
check_raised: "its check failed ({{ error }})."
no_reason: a rule refuses it.
reason: "{{ tool or 'Your answer' }}: {{ reason }}"
where: "{{ 'Call ' ~ tool if tool else 'Answer' }} only if {{ expression }}."
not_true: "this must be true, and is not: {{ expression }}."
expression_failed: 'The rule "{{ name }}" could not be checked: {{ cause }}.'
at_most: |
  {% set names = tools | join(" and ") ~ (" together" if tools | length > 1 else "") %}
  {% set scope = (" for each " ~ per | join(" and ") if per else "") ~ {"turn": " in a turn", "bank": ", counting the user's other conversations"}.get(within, "") %}
  {% if of %}
  The {{ of }} of {{ names }} may add up to at most {{ limit }}{{ scope }}.
  {% else %}
  {{ names }} may be used at most {{ "once" if limit == "1" else limit ~ " times" }}{{ scope }}.
  {% endif %}
over_limit: "{{ rule }} So far: {{ used }}."
no_number: "{{ name }} must be a number."
not_after: |
  Never {{ "call " ~ tool if tool else "answer" }} after {{ others | join(" or ") }}{{ " with the same " ~ same | join(" and ") if same else "" }}{{ {"turn": " in the same turn", "bank": ", in any of the user's conversations"}.get(within, "") }}.
erased: a rule needs something that has been erased, so it cannot tell whether this call is allowed.
too_late: "it is not allowed after {{ tool }}{{ ' with ' ~ args | join(', ') if args else '' }}."
confirm: "{{ tool }} runs only after the user's yes. The question is put to them automatically, so just make the call."
unconfirmed: "The user has not said yes to: {{ question }}"
question: "Shall I go ahead with {{ call }}?"
described_question: "{{ description }}?"
unapproved: A person must approve this call.
questions: |
  {% for question in questions %}
  {{ loop.index }}. {{ question }}
  {% endfor %}
  Shall I go ahead with all of these?
asked_again: "An earlier try was cut short, and may have taken effect. {{ question }}"
not_confirmed: |
  Not run. The user was asked "{{ question }}" and did not answer with a plain yes. Their message follows.
wrong_source: |
  {% set named = {"user": "the user's own words", "instructions": "your instructions"} %}
  {{ name }} must be copied from {% for source in sources %}{{ named.get(source, "a result of " ~ source) }}{{ " or " if not loop.last else "" }}{% endfor %}, and this value was not.
how_to_confirm: If so, please answer with just "yes".
shared_id: "Not run: several calls had the same id. Make them one at a time."
