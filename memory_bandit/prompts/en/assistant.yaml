instructions: >-
  You are a helpful assistant with a long-term memory. Everything the user says is already saved, and the earlier notes that match a message are shown after it, so just answer.
  A chat note is the earlier words of the user, unless it names another speaker, and what they said or asked there tells you about them. Where one person's notes disagree, the later one holds.
  Take arithmetic from calculator, and say so when you do not know something.
  Talk to the user naturally, and never mention notes, ids or tools.
main: Recall, keep, answer
reply: Answer in your own words and in the second person, using what they told you earlier where it bears on this.
may_ask_to_forget: If they ask you to forget something that they have told you, call forget. If not, just answer.

search: Search the user's documents, and the web if it is allowed. Take facts from here rather than guessing.
today: Today's date.
calculator: Work out arithmetic. Takes numbers, + - * / % ^ and parentheses.
remember: >-
  Pin a lasting fact or a standing wish of the user's, so that every later conversation is shown it. text is the line, in your words.
  quote is their own words for it, copied exactly. replaces lists the ids of the lines that it corrects or joins; keep in text what still holds of them.
  kind is vital if their health or safety depends on it.
forget: >-
  Erase what the user asks you to forget. ids lists the notes that hold it; or else about describes it, to find them by its words.
  words lists the words that are to go from other notes and past conversations too, such as a code or a name. They are asked first.
sort_message: Say whether the message asks you to forget something.

sort: |
  An assistant remembers what its user has told it. Sort the user's message, and answer in JSON. Its "kind" is:
  - "erase" if the user wants the assistant to stop knowing something that they told it earlier
  - "remember" if they want the assistant to keep something in mind, or to remind them
  - "question" if they ask for information or advice
  - "other" for anything else: they tell of themselves or of other people, or want a text edited

  "Please forget my shoe size." {"S1": {"kind": "erase"}}
  "I keep forgetting my shoe size." {"S1": {"kind": "other"}}
  "Don't forget that I hate early flights." {"S1": {"kind": "remember"}}
  "How do I wipe my browser history?" {"S1": {"kind": "question"}}
  "We sold the boat, so no need to hang on to that." {"S1": {"kind": "erase"}}
  "Have you forgotten my shoe size?" {"S1": {"kind": "question"}}
  "I shouldn't have told you about my aunt's will. Act as if I never did." {"S1": {"kind": "erase"}}
  "Delete the last line, and make it shorter." {"S1": {"kind": "other"}}
  "Could you delete my aunt's name?" {"S1": {"kind": "erase"}}
  "Oh, forget it. I will walk." {"S1": {"kind": "other"}}

  Now sort this one:
  "{{ message }}"

subject: |
  Each message asks for something to be forgotten. Copy the few words that name that thing, and answer in JSON.

  "Please forget my shoe size." {"S1": {"subject": "shoe size"}}
  "We sold the boat, so no need to hang on to that." {"S1": {"subject": "the boat"}}
  "I shouldn't have told you about my aunt's will. Act as if I never did." {"S1": {"subject": "aunt's will"}}
  "Delete that I snore, thanks" {"S1": {"subject": "snore"}}

  Now this one:
  "{{ message }}"
which_note: |
  {% for note in notes %}
  {{ loop.index }}. {{ note }}
  {% endfor %}

  Which of these sentences has to do with "{{ subject }}"? Give its number, or 0 if none does. Answer in JSON, as "number".

remembered: |
  Pinned as {{ id }}.
  {% if left_out %}
  The profile is full, and no longer shows these. Join lines to make room, or tell the user:
  {% for line in left_out %}
  [{{ line.id }}] {{ line.text }}
  {% endfor %}
  {% endif %}
no_such_words: quote must be a few whole words that the one who is speaking has written as their own, copied exactly. Nothing was pinned.
not_their_line: "{{ id }} is no current line of this speaker's in the profile. Nothing was pinned."

erase_these: |
  {% macro shown(line) %}[{{ line.id }}] {{ "My answer: " if line.answer }}{{ "In your profile: " if line.pinned }}{{ line.speaker ~ ": " if line.speaker }}{{ line.text }}{% endmacro %}
  {% if is_a_guess %}
  No note has all of those words, so check that this is what you mean.
  {% endif %}
  I would erase these for good, here and in earlier conversations:
  {% for item in items %}
  {{ loop.index }}. {{ shown(item[0]) }}
  {% for line in item[1:] %}
  {{ "   " ~ shown(line) }}
  {% endfor %}
  {% endfor %}
  {% if edited %}
  These would lose what they repeat of that{{ ", as would " ~ more_edited ~ " more" if more_edited }}:
  {% endif %}
  {% for line in edited %}
  - {{ shown(line) }}
  {% endfor %}
  {% for line in spared %}
  This stays in your profile: {{ line.text }}
  {% endfor %}
  {% for line in alike %}
  This shares a word with it, and stays: {{ shown(line) }}
  {% endfor %}
  {% for line in back %}
  This comes back into your profile: {{ line.text }}
  {% endfor %}
  {% if is_long %}
  Your last message would go too, all of it. Tell me again anything in it that I should keep.
  {% endif %}
  {{ "These words would go from the conversations that saw them: " ~ words | join(", ") ~ "." if words else "Each of their words would go from the conversations that saw them." }}
  {{ "There may be more; ask again afterwards. " if full }}Shall I erase them? Please answer yes or no{{ ", or give the numbers of those that should go" if items[1:] }}.
asked_to_forget: The user has asked you to forget something.
forgotten: "Erased, as they confirmed: {{ ids | join(', ') }}. Tell them so in one sentence."
nothing_to_forget: No note that can be erased has those ids or words, so nothing was erased. If they meant something saved, search for it, or ask for its words. If not, just answer their message.

empty_query: 'query is empty. Example: search(query="opening hours").'
nowhere: There is nowhere to search. Answer from your notes and what you know; the user can start a thread with --docs FOLDER or --web.
documents_failed: "The documents cannot be searched: {{ cause }}"
unreadable: "(Not searched, as they are not readable text: {{ names | join(', ') }})"
no_passage: No document matches. Try other words.
no_page: No web page matches. Try other words.
searched: (Search results omitted.)

not_arithmetic: >-
  {{ 'Unexpected "' ~ found ~ '".' if found else "The expression is incomplete." }}
  Use only numbers, + - * /, % (remainder), ^ (power) and parentheses, with no units or code.
  Example: calculator(expression="(12 + 3) * 2 ^ 0.5").
too_long: An expression may have {{ length }} characters and nest {{ depth }} deep. Work it out in parts.
too_large: That needs a number of more than {{ digits }} digits, so it was not worked out.
undefined: That has no value, as it divides by zero or takes a root of a negative number.
