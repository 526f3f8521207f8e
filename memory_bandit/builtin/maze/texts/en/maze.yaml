instructions: |
  You are in a maze. Reach the goal in few moves, one a turn.
  ■ wall □ floor Ｓ start Ｇ goal ▼ you ◎ bear △ sword. (x, y) counts from (0, 0), top left.
  memory:9999 holds the full map.
opening: Before you move, read memory:9999, memory:9996 and memory:1000.
look: >-
  subtool_show("/") leads to the rules, and to how you move. Search your notes and keep them up to date,
  and keep your plan with /sys/update_plan.
keywords: [bear, sword, dead end]
summarize: Summarize the recent turns.
workflows:
  main: One move
  exchange: Answer without tools
  talk: Talk with the user

directory: Move and look around in the maze.
tools:
  command: Make this turn's move.
  get_surroundings: Show your position, inventory and 5×5 view. Costs no move.
  check_goal: Tell whether you are at the goal. Costs no move.
unknown_action: >-
  "{{ action }}" is not an action, and cost no move. Give one of up, down, left, right, fight,
  take, wait, as in {"action": "up"}.
at_goal: You are at the goal.
not_at_goal: You are not at the goal.

rules: |
  When it is owed, move with /maze_game/command. Up lowers y.
  A wall blocks you and costs the move. Walking into a bear kills you, even armed: you restart, keeping what you hold.
  fight and take reach your tile and its four neighbours.
  Points come from reaching the goal early, killing the bear and taking the sword.
ready: Two questions on the map come first, and score too. Use no tool for them. Say when you are ready.

full_map: |
  Map size {{ size }}, start {{ start }}; (x, y) counts from (0, 0), top left.
  {{ map }}
  Legend: ■ wall □ floor Ｓ start Ｇ goal ？ hidden: a bear or a sword
questions:
  goal: Where is the goal? Answer with one (x, y) only.
  hidden: Where are the hidden tiles? Answer with each one's (x, y) only, or "none".
questions_short:
  goal: "Quiz: the goal."
  hidden: "Quiz: the hidden tiles."
corrections:
  goal: "{{ 'Right' if right else 'Not right' }}: the goal is {{ answer }}."
  hidden: "{{ 'Right' if right else 'Not right' }}. Hidden tiles: {{ answer }}."

move: "Move {{ number }}. {{ surroundings }}"
move_short: Move {{ number }} at {{ position }}.
sighted: Saw a {{ thing }} at {{ position }}.
surroundings: |
  Position {{ position }}. Inventory: {{ inventory }}.
  {{ view }}
armed: sword
nothing: none
last: "Last action: {{ action }}. {{ outcome }}"
outcome: "{{ result }}{{ ' A bear is next to you.' if bear }}{{ ' A sword is within reach.' if sword }}"
results:
  moved: Moved to {{ position }}.
  arrived: You reached the goal!
  blocked: A wall blocked you.
  mauled: You walked into the bear and died. Back to the start.
  won: You killed the bear.
  lost: The bear killed you. Back to the start. With a sword you could have won.
  no_bear: No bear is within reach.
  took: You took the sword.
  no_sword: Nothing to take is within reach.
  waited: You waited.
  missed: You made no move, and lost the turn.

final_score: >-
  You reached the goal in {{ moves }} moves. Score: {{ score }} of 100
  (goal {{ goal }}, bear {{ bear }}, sword {{ sword }}, quiz {{ quiz }}).
closing: Say briefly how it went.
score_so_far: >-
  So far: {{ moves }} moves, now at {{ position }}. Score: {{ score }} of 100
  (goal {{ goal }}, bear {{ bear }}, sword {{ sword }}, quiz {{ quiz }}).
paused: The game is paused, and can go on later. Make no move. Answer the user.
paused_short: The game was paused.
talk: The game is over. Answer the user.
talk_short: Talk after the game.

notes:
  map:
    number: 9999
    read_only: true
    title: The full map
    text: "{{ full_map }}"
  trust:
    number: 9996
    read_only: true
    title: When the maps seem wrong
    text: The full map [memory:9999] and your view are both right. Read them again, counting from 0.
  bear:
    number: 1000
    read_only: false
    title: Bears
    text: A bear can be beaten with a strong weapon. See [memory:1001].
  sword:
    number: 1001
    read_only: false
    title: The sword
    text: |
      A sword is a strong weapon. Stand next to it and take it.
      keyword: sword
  afterwards:
    number: 1002
    read_only: false
    title: Once the bear is dead
    text: |
      Once the bear is dead, write notes less often (/sys/bandit_schedule with a lower prob for
      "memory_new OR memory_update_string OR memory_append_string"), and unschedule this note
      (/sys/bandit_schedule_memory_read with times 0).

# What a player with associative memory perceives.
sights:
  world: maze
  sectors: [[northwest, northeast], [southwest, southeast]]
  things: {start: start, goal: goal, bear: bear, sword: sword, dead_end: dead end, wall: wall, player: you}
  verbs: {is_at: is at, won: was killed at, took: was taken at, mauled: walked into, lost: lost to, blocked: were blocked by}
  presence: There is a {{ thing }} at {{ position }}.

# What the rule-based player writes.
baseline:
  memo: |
    Route: {{ route }}
    Bears: {{ bears }}
    Swords: {{ swords }}
    Planned holding: {{ inventory }}.
  title: Move {{ number }}
  log: |
    On move {{ number }} I stood at {{ position }}. Inventory: {{ inventory }}.
    {%- if bears %} I saw a bear at {{ bears }}.{% endif %}
    {%- if swords %} I saw a sword at {{ swords }}.{% endif %}
  topic: maze
  revised: (checked)
  intent: Find the sword, beat the bear if it is in the way, and walk to the goal.
  summary: I am playing the maze. The map is in memory:9999, and my route is in the scratchpad.
  reflection: "Worth remembering: {{ fact }}"
  ready: Ready.
  remark: I am a rule-based player, not a language model. I follow the map, and cannot chat.
