express_thought: Think aloud.
subwork_done: Report that the work you were set is done.
update_scratchpad: Replace your scratchpad.
show_scratchpad: Show your scratchpad.
update_core: Replace your core context, which holds what you must still know after a summary.
show_core: Show your core context.
update_plan: Replace your plan. Write it for a successor who has not seen this conversation.
show_plan: Show your plan.
subtool_show: Show a directory of subtools, or one tool's manual. Start at "/".
subtool_do: Run a subtool by its path. args_dict is a JSON object, as text.
workflow_do: Run a workflow, then come back here.
workflow_new: Create a workflow from entries, in the order they run. pin may hold w (cannot be edited) and d (cannot be deleted).
workflow_delete: Delete a workflow that is not running.
workflow_list: List the workflows with their ids, titles and pins.
workflow_show_current: Show the running workflow and how far its current entry has got.
bandit_list: List a workflow's entries in the order they run.
bandit_statistics: Show how evenly you use your notes, and the task's own figures.
bandit_schedule: Schedule a tool, or alternatives joined by " OR ". aux_prompt is shown to you when it comes up.
bandit_schedule_memory_read: Schedule one note to be shown to you.
bandit_schedule_subtool_show: Schedule a directory's page or a tool's manual to be shown to you.
bandit_schedule_workflow: Schedule a workflow to run as a child.
read_part: Read a part of a text that was too long to show whole.
sys_description: Your core context and plan, and the schedule of your own tool use.
sys_guidance: |
  A workflow is a list of entries (bandits). Each time it runs, an entry is drawn `times` times with chance `prob`, and every hit is owed. With `every`, it is drawn after each so many of your calls instead.
  An entry is identified by its tool, target, exec_mode and aux_prompt. Scheduling it again changes times or prob; 0 removes it. A new entry runs first, with times and prob 1 unless you set them. "once" entries are used up as you meet them.
  Pin "stack" means an entry can be changed but not removed; "write" means it is frozen. Edits apply from the workflow's next run.

manual: |
  {{ signature }}
  {{ description }}
  {% for name, text in described.items() %}
  - {{ name }}: {{ text }}
  {% endfor %}
  Example: {{ sample }}
tool_page: |
  {{ manual }}
  {{ "You may use it now." if usable else "You may not use it now; see memory:9995." }}
directory_page: |
  ---
  name: {{ name }}
  description: {{ description }}
  ---
  {% if guidance %}
  {{ guidance }}
  {% endif %}
  {% if children %}
  ## Directories (open with subtool_show)
  {% for path, text in children.items() %}
  - {{ path }}{{ ": " ~ text if text else "" }}
  {% endfor %}
  {% endif %}
  {% if manuals %}
  ## Subtools
  {{ manuals | join("\n\n") }}
  {% elif names %}
  ## Subtools (subtool_show gives each one's manual)
  {% for path, text in names.items() %}
  - {{ path }}: {{ text }}
  {% endfor %}
  {% endif %}
plain_directory: A directory of subtools.
shown_earlier: "({{ path }} was shown here.)"
saved: Saved.
noted: Noted.
empty: (empty)
no_output: (no output)
entry_added: "Added to {{ workflow }}, from its next run: {{ entry }}"
entry_stays: "This is another entry for that tool, and stays as it is: {{ entry }}"
entry_changed: "Changed in {{ workflow }}, from its next run: {{ entry }}"
entry_removed: "Removed from {{ workflow }}: {{ entry }}"
statistics: |
  {{ figures }}
  A variance of recent reads far below that of all notes, or a low access count, means that you keep to a few notes.
workflow_starts: "{{ workflow }} ({{ title }}) starts now."
workflow_created: Created {{ workflow }}. Run it with workflow_do, or schedule it with /sys/bandit_schedule_workflow.
workflow_deleted: Deleted {{ workflow }}.
workflows: |
  {% for id, workflow in workflows.items() %}
  {{ id }}: {{ workflow.title }} (pin: {{ workflow.pin or "none" }})
  {% endfor %}
  Pins: w cannot be edited, d cannot be deleted, e cannot be run as a child.
current_workflow: |
  Running {{ frame.workflow_id }} ({{ frame.title }}).
  {% if obligation %}
  Instruction: {{ instruction }}
  Bandit: {{ bandit }}
  Draws done: {{ obligation.met }} of {{ obligation.drawn }}
  {% endif %}
