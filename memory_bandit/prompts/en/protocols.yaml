labels:
  thought: Thought
  action: Action
  input: Action Input
  observation: Observation
  answer: Final Answer
text: |
  {% if tools %}
  Tools:
  {% for tool in tools %}
  - {{ tool.name }}: {{ tool.description }} {{ tool.parameters }}
  {% endfor %}

  To call one, write these three lines and stop. The result comes back as "{{ observation }}".
  {{ thought }}: why you are calling it
  {{ action }}: the tool's name
  {{ input }}: its arguments as a JSON object, or none

  {% endif %}
  {% if forced %}
  Your next message must be a call.
  {% else %}
  To answer in text, write:
  {{ answer }}: your answer
  {% endif %}
json: |
  {% for tool in tools %}
  {{ tool.name }}: {{ tool.description }}
  {% endfor %}
  Write the call as one JSON object that fits this schema, and nothing else: {{ schema }}
answer_as_json: "Write your answer as one JSON object that fits this schema, and nothing else: {{ schema }}"
