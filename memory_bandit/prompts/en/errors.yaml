unknown_tool: |
  There is no tool "{{ name }}". subtool_show("/") lists the subtools. The closest is:
  {{ manual }}
unknown_path: There is nothing at "{{ name }}". The closest is "{{ nearest }}".
directory_called: '{{ path }} is a directory, not a tool. See what it holds with subtool_show("{{ path }}").'
no_subtool_name: subtool_name must be a path such as "/sys/show_plan", not {{ name }}.
arguments: |
  The call was not run. {{ problems | join(" ") }} Call it like this:
  {{ manual }}
not_an_object: The arguments must be one JSON object.
missing_argument: The argument {{ name }} is missing.
unknown_argument: There is no argument {{ name }}{{ "; the closest is " ~ nearest if nearest else "" }}.
bad_argument: The value of {{ name }} is not allowed ({{ detail }}).
crashed: "{{ tool }} failed: {{ cause }}"
privileged_spent: "{{ tool }} can be used once a turn, and has been. This call was not run."
privileged_not_owed: "{{ tool }} was not owed when you wrote this reply, so it was not run. Call it when the [owed] line names it."
schedule_fixed: "The schedule of this agent cannot be edited, so this call was not run."
outside_read_tools: "{{ tool }} writes, and the step that you replied to is for reading only, so it was not run."
outside_null_tools: "The step that you replied to takes only {{ 'an answer' if owed == 'reply' else owed }}, so {{ tool }} was not run."
only_an_answer: "{{ tool }} was not run, since only your answer can be taken now."
not_schedulable: '"{{ name }}" closes a turn, so only the task schedules it. Choose another tool.'
owes_subtool_do: Name the subtool's own path instead of subtool_do.
takes_no_arg: arg is only for an entry with exactly one of {{ tools | join(", ") }}.
unknown_note: There is no note "{{ name }}". An id looks like memory:1000.
unknown_workflow: There is no workflow "{{ name }}". Use one of {{ known | join(", ") }}.
workflow_frozen: "{{ workflow }} has pin w, so it cannot be edited. {{ 'These can: ' ~ others | join(', ') ~ '.' if others else 'No other can either.' }}"
workflow_kept: "{{ workflow }} cannot be deleted: it has pin d, or a mandatory entry runs it."
workflow_running: "{{ workflow }} is running. Delete it after it has ended."
workflow_top_level: "{{ workflow }} is started by the task, and cannot be run as a child. /sys/workflow_list shows the others."
workflow_pin: pin may be empty, "w", "d" or "wd".
entry_frozen: The entry for {{ tool }} has pin "write", so it cannot be changed.
no_such_entry: "{{ workflow }} has no such entry to remove. Give the same tool, target, exec_mode and aux_prompt that /sys/bandit_list shows."
too_many_entries: A workflow holds at most {{ limit }} entries. Change an existing one instead.
too_many_workflows: There can be at most {{ limit }} workflows. Delete one first.
second_workflow_do: One reply can start one workflow, and {{ workflow }} is starting. Ask again after it ends.
too_deep: Workflows nest at most {{ limit }} deep, so this one was not started.
too_many_children: A turn starts at most {{ limit }} workflows, so this one was not started.
unknown_text: There is no text {{ id }}.{% if known %} The latest are {{ known | join(", ") }}.{% endif %}
reply_called: reply is not a tool. When it is time to answer, write the answer as plain text.
