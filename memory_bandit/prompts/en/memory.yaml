tools:
  read: Read a note by its id.
  list_recent: List the latest written notes.
  list_random: List random notes, writable first.
  words_search: Find notes by exact words. Takes OR, AND, NOT, "quotes", (groups). since and until are dates.
  semantic_search: Find notes by meaning. since and until are dates; an empty search lists them.
  imagine_keywords: Suggest existing keywords related to a thought.
  new: Write a new note. supersedes lists the ids of notes that it makes outdated.
  keep_message: Keep the user's message, as it is, as a dated chat note.
  keep_answer: Keep your answer as a chat note.
  consolidate: Update the profile from new messages.
  update_string: Replace from_str with to_str in a note.
  append_string: Add text to the end of a note.
  delete: Delete a note.
small_tools:
  words_search: Find notes by exact words.
  semantic_search: Find notes by meaning.
  new: Write a new note.

read_only_mark: read-only
superseded_mark: outdated by {{ id }}
later_mark: changed later by {{ id }}
answer_to_mark: your own earlier answer to {{ name }}
ended_mark: ended {{ day }}
until_mark: until {{ day }}
assistant_mark: your own earlier answer
cut_mark: (cut short; memory_read has all of it)
profile: |
  What you know of the user, oldest first. Follow their wishes, and mention a line only if the message is about it:
  {% for line in lines %}
  {{ line }}
  {% endfor %}
  {% if left_out %}
  (Lines that matter less, and did not fit: {{ left_out }}. A search finds them.)
  {% endif %}
choose: |
  A user wrote some sentences to an assistant. Sort them, for a profile of the user. Answer in one line of JSON: under each label, copy the "sentence", and give its "kind":
  - "fact": it tells about the user's life, such as their home, work, people, things, routines or tastes
  - "change": it is news that something in their life is new or different now
  - "health": it names an allergy, an illness or a medicine
  - "preference": it says how the assistant should always behave
  - "command": it tells the assistant to do one thing, once
  - "filler": it tells nothing that will matter tomorrow, such as a greeting, thanks or the weather

  For a change, "replaces" is the label of the older line that is no longer true. Otherwise it is "none".

  Example:
  P1: I own a canoe.
  P2: My neighbour is Mr Abe.
  S1: Guess what, we got ourselves a sailing boat!
  S2: Summarize the French Revolution.
  S3: I cycle to choir on Fridays.
  S4: The lift is stuck again today.
  S5: Our new neighbour is a vet.
  {"S1": {"sentence": "Guess what, we got ourselves a sailing boat!", "kind": "change", "replaces": "P1"}, "S2": {"sentence": "Summarize the French Revolution.", "kind": "command", "replaces": "none"}, "S3": {"sentence": "I cycle to choir on Fridays.", "kind": "fact", "replaces": "none"}, "S4": {"sentence": "The lift is stuck again today.", "kind": "filler", "replaces": "none"}, "S5": {"sentence": "Our new neighbour is a vet.", "kind": "change", "replaces": "P2"}}

  Now sort these:
  {% for line in lines %}
  {{ line }}
  {% endfor %}
consolidated: |
  Messages read: {{ count }}.
  {% for line in lines %}
  [{{ line.id }}] (pinned): {{ line.text }}
  {% endfor %}
not_consolidated: The model gave no usable choice. The messages wait for the next time.
call_erased: Not run, since text in its arguments has been erased.
said: they said "{{ text }}"
said_before: 'no longer true, at least in part: "{{ text }}"'
turn_mark: turn {{ turn }}
edited_mark: "{{ written }}, edited {{ edited }}"
recalled: "Saved notes that may bear on this:"
recalled_in_order: "Saved notes that may bear on this, oldest first:"
recalled_chat: "What this user told you earlier, oldest first (a later line corrects an earlier one):"
of_periods: >-
  ({{ "Shown is what was said" if some else "Nothing was said" }}
  {% for first, last in periods %}{{ "on " ~ first if first == last else "from " ~ first ~ " to " ~ last }}{{ "" if loop.last else ", and " }}{% endfor %}
  {{- ", less " ~ more ~ " notes that did not fit" if more }}.{{ " Notes of other days are shown too: see their dates." if others }})
more_dates: (These are the latest. Give an earlier until for more.)
near_copy: "{{ id }} says nearly the same."
no_message: This turn has no message to keep.
bad_span: since and until are dates such as 2026-03-04, and since comes first. Leave them out to search all notes.
evidence: "Evidence: {{ ids | join(', ') }}"
backlinks: "Linked from: {{ ids | join(', ') }}{% if more > 0 %} and {{ more }} more{% endif %}"
short_read: "{{ what }} (text omitted)"
short_list: "{{ ids | join(', ') }}{% if more > 0 %} and {{ more }} more{% endif %}"
created: Saved as {{ id }}.
updated: Updated {{ id }}.
deleted: "Deleted {{ id }}.{% if copies %} These still say the same: {{ copies | join(', ') }}{% endif %}"
none_written: "No note has been written yet.{% if ids %} Starting notes: {{ ids | join(', ') }}{% endif %}"
no_hits: No note found.
no_word_hits: No note matches. A space means AND; try OR, fewer words, or memory_semantic_search.
more_hits: (More notes match; add a word to narrow it.)
no_embedder: (Ranked by words only; there is no embedding model.)
embedder_down: (Ranked by words only; the embedding model gave nothing for this search.)
no_keywords: 'There are no keywords yet. Give a note some with a line like "keyword: a, b".'
broken_links: >-
  These links lead to no note: {{ links | join(', ') }}.
  A link holds an existing note's number, like [{{ id }}].

unknown_id: >-
  There is no note {{ given }}.
  {% if ids %}Some that exist: {{ ids | join(', ') }}. Example: memory_read(memory_id="{{ ids[0] }}").
  {% endif %}To create one, call memory_new(title="...", text="...").
invented_id: >-
  "{{ given }}" is not an id; ids are numbers that memory_new gives out.
  {% if ids %}Some that exist: {{ ids | join('; ') }}. Example: memory_read(memory_id="{{ example or ids[0] }}").
  {% endif %}To find a note by name, call memory_words_search(search_str="...").
not_a_note: >-
  "{{ given }}" is not a note.
  {% if update.startswith('/') %}Write it with subtool_do(subtool_name="{{ update }}", args_dict={"{{ argument }}": "..."}),
  and read it with subtool_do(subtool_name="{{ show }}", args_dict={}).{% else %}Write it with {{ update }}({{ argument }}="..."),
  and read it with {{ show }}().{% endif %}
read_only: >-
  {{ id }} is read-only. Write a note that links to it instead:
  memory_new(title="...", text="... [{{ id }}]").
no_match: >-
  from_str is not in {{ id }}; it must match exactly.
  {% if nearest %}The closest line is "{{ nearest }}". {% endif %}Check with memory_read(memory_id="{{ id }}"),
  or add text with memory_append_string(memory_id="{{ id }}", string_to_append="...").
empty_from: >-
  from_str is empty. Give the text to replace, or add text with
  memory_append_string(memory_id="{{ id }}", string_to_append="...").
empty_text: 'text is empty. Example: memory_new(title="What I found", text="...").'
empty_append: >-
  string_to_append is empty. Example: memory_append_string(memory_id="{{ id }}", string_to_append="...").
empty_search: 'search_str is empty. Example: {{ tool }}(search_str="what to look for").'
too_long: >-
  A note holds at most {{ text }} characters, and its title {{ title }}. Nothing was written.
  Shorten it, or go on in another note: memory_new(title="...", text="...").

notes:
  searching:
    title: How to search your memory
    text: |
      Give your question to imagine_keywords, to learn which keywords your notes use. Search by words or by meaning, read what you find, and follow its links.
  writing:
    title: How to write notes
    text: |
      Keep one subject to a note, and add to it rather than repeat it. When a fact changes, supersede the old note. Link with [memory:N]. End with a line "keyword: a, b", and reuse keywords.
  unavailable:
    title: Why a tool may be unavailable
    text: |
      A step that is for reading takes no writing tool. A privileged tool works only while it is owed, once a turn.
  upkeep:
    title: Keyword upkeep
    text: |
      1. Call memory_list_random(top_n=5). Skip any note marked read-only.
      2. Read each of the others with memory_read.
      3. Where a note lacks good keywords, add a line like "keyword: first, second" with memory_append_string. imagine_keywords shows those already in use.
      4. Call subwork_done.

served: These tools hold the user's long-term notes. Search them before you answer, and write down what should last.
