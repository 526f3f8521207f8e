timeout: No answer within {{ seconds }} s. The call may still take effect.
still_running: An earlier call of this tool is still running, so this one was not started. It may yet take effect.
command: This tool returned a LangGraph Command that changes more than its messages, which is not supported. It may have taken effect.
attached: The result is attached.
raised: "The tool failed: {{ error }}"
cut: "[Cut: only the first {{ shown }} of {{ total }} characters are shown.]"
empty: Done, with nothing to show.
clash: This call ran, but a call beside it changed the same part of the world first, so its own change was dropped.

child: "Hands a task to the agent {{ name }}, and gives its answer.{% if role %} Its instructions begin: {{ role }}{% endif %}"
child_waits: It waits for a person.
child_failed: "The agent did not finish its task. {{ cause }}{% if acted %} These calls of its own took effect, or may have: {{ acted | join('; ') }}{% endif %}"
child_gone: The agent that was at work on this is no longer among your tools.
child_not_confirmed: The agent stopped part of the way. It asked the user "{{ question }}", who did not answer with a plain yes. Their message follows.

server: "Tools of an MCP server: {{ names | join(', ') or 'none' }}{% if more %} and {{ more }} more{% endif %}."
server_refused: "The server {{ name }} refused the credentials, so the call was not run: {{ cause }}. Trying again will not help."
server_failed: |
  The call to the server {{ name }} failed: {{ cause }}
  It may have taken effect. The next call reconnects if it has to.

skill: |
  {{ body }}
  {% if compatibility %}

  Needs: {{ compatibility }}
  {% endif %}
  {% if files %}

  Files, to read with {{ reader }}: {{ files | join(', ') }}{% if more %} and {{ more }} more{% endif %}
  {% endif %}
read: Read one of this skill's files, by its path from the skill's folder. Scripts are shown, not run.
read_on: "[{{ total }} characters in all. To read on, call again with offset {{ offset }}.]"
no_file: This skill has no file {{ path }}, and nothing outside it can be read. The closest is {{ closest }}.
unreadable: "{{ path }} cannot be shown: only text files of up to {{ limit }} bytes can."
past_end: The text has only {{ total }} characters. Give a smaller offset.
skills: |
  Skills are instructions for kinds of work. When one fits, read it first with subtool_show and its path:
  {% for line in lines %}
  - {{ line }}
  {% endfor %}
  {% if more %}
  subtool_show("/skills") lists {{ more }} more.
  {% endif %}
