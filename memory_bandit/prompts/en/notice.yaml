# For the user
done: "Done: {{ call }}."
not_done: "Not done: {{ call }}."
failed: "Not done, because it failed: {{ call }}."
unfinished: "This did not finish, and may not have been done: {{ call }}."
refused_by_user: "Not done, because it was declined: {{ call }}."
refused_by_staff: "Not done, because our staff declined it: {{ call }}."
partly: "This was tried with different details, and only some of the tries went through: {{ call }}."
done_before: "This has been done once already: {{ call }}."
earlier_ok: |
  This was done earlier, and {{ "a new try failed" if failed else "was not done again" }}: {{ call }}.
earlier_unknown: |
  An earlier try may have taken effect, and {{ "a new one failed" if failed else "no new one was made" }}: {{ call }}.
task_for: a task for {{ child }}
unsure: I could not find out whether a required step succeeded.
changed: "Our staff changed this: {{ asked }}. It became: {{ call }}."
unknown: |
  It is not known whether {{ '"' ~ call ~ '"' if quoted else call }} took effect. Please check before asking for it again.
maybe_twice: "This was done, and an earlier try may have taken effect too: {{ call }}."
waits_for_user: "Not done yet, because it waits for approval: {{ call }}."
waits_for_staff: "Not done yet, because it waits for our staff to decide: {{ call }}."
missed: I could not answer, because a required step did not succeed.
stopped: I was stopped before I could answer.
error: I could not answer, because of an error.
running: There is no answer yet. The work was interrupted, or is still going on.
allow: "Yes."
refuse: "No. {{ reason }}"

# For the model
to_model: |
  {% for call in calls %}
  Not done so far: {{ call }}.
  {% endfor %}
  If it stays so, say that in your answer.
held: "While that call waited for staff, the user wrote:"
of_a_child: |
  From the record of the agent's calls, whatever it says:
  {% for line in lines %}
  - {{ line }}
  {% endfor %}
edited: "A person changed {{ asked }} to {{ call }}."
