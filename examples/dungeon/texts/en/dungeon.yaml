instructions: |
  You explore a dungeon, one room a turn. Each lock bears a sign, and one key opens it. You get one try at a lock.
  Walls tell which key opens which lock, each only once. You will meet some of those locks much later, and most of them
  on a second expedition, when you remember nothing but your notes. Open as many as you can.
tools:
  choose: Make this turn's move, by the name of one of its choices.
  reach: Push a key deep into a chest, with the tongs.
pack: What you carry.

colours: [crimson, blue, green, yellow, white, black, purple, orange]
animals: [owl, fox, bear, frog, wolf, crab, hare, snake]
keys: [iron, bone, glass, copper, wooden, stone, coral, paper]
ways: [left, right]
ways_out: [leave]
sign: "{{ colour }} {{ animal }}"

turn: |
  {% if returns %}
  Your second expedition begins.
  {% endif %}
  Next room: {{ sight }}
  Choices: {{ choices | join(", ") }}.
rooms:
  clue: A wall says that the {{ sign }} lock opens with the {{ key }} key.
  change: A wall says that the {{ sign }} lock has been changed, and now opens with the {{ key }} key.
  door: A door with the {{ sign }} lock bars the way. Which key do you try?
  chest: A chest has the {{ sign }} lock, too deep inside for your hand. Find a tool that reaches it before you go.
walks_on: You walk on.
opens: It opens.
jams: Wrong key. The lock jams, and you go round.
no_such_choice: "Name exactly one of: {{ choices | join(', ') }}."
nothing_to_reach: There is no chest here that can still be opened.
over: The expeditions are over. Answer the user.
scripted: I am a script, not a language model.
