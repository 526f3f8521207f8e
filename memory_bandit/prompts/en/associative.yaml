directory: The places you have seen, and thoughts drawn from what you noticed.
tools:
  show_places: Show the tree of places you have seen, or the part under an address (world:sector:arena).
  write_reflection: Save a thought with the ids of the notes it rests on. poignancy is 1 (trivial) to 10 (vital).

briefing: |
  {% if new_places %}
  New places: {{ new_places }} (see /associative/show_places).
  {% endif %}
  {% for title, lines in [("You notice:", noticed), ("This brings to mind:", retrieved), (heading, material)] if lines %}
  {{ title }}
  {{ lines | join("\n") }}
  {% endfor %}
recalled: "{{ line }} (turn {{ turn }}{{ '; superseded by ' ~ later if later else '' }})"
reflect_on: "To reflect on:"

reflection_title: Reflection
guidance: >-
  What follows from the things you have noticed lately? Each time, write a different conclusion
  that will help you later, and give the ids of the notes that support it as evidence.
written: Saved as {{ id }}, at depth {{ depth }}.
incomplete: >-
  Nothing was saved: give both a thought and at least one note's id, as in
  {"thought": "...", "evidence": {{ ids[:2] | tojson }}}.
no_evidence: >-
  Nothing was saved: "{{ given }}" is no note, or has expired. Some that you can cite:
  {{ ids | join(", ") }}. Example: {"thought": "...", "evidence": {{ ids[:2] | tojson }}}.

places: |
  Places seen:
  {{ lines | join("\n") }}
  {% if more %}
  ({{ more }} more; give an address to see what is under it.)
  {% endif %}
place: "{{ name }}{{ ' at ' ~ points | join(', ') if points }}{{ ', blocks the way' if collision }}"
places_short: (The places were shown.)
no_places: You have seen no places yet.
unknown_place: >-
  You have not seen "{{ address }}". The nearest is "{{ nearest }}"; leave address out to see all.
