main:
  title: say:maze.workflows.main
  pin: de
  bandits:
    - {tool_name: subtool_show, arg: /maze_game, prob: 0.1}
    - {tool_name: memory_read, arg: "memory:1002", prob: 0.1}
    - {tool_name: memory_read, arg: "memory:9999", prob: 0.1}
    - {tool_name: memory_read, arg: "memory:9997", prob: 0.1}
    - {tool_name: memory_read, arg: "memory:9998", prob: 0.1}
    - {tool_name: memory_read, prob: 0.5, times: 3, pin: stack}
    - {tool_name: workflow_do, arg: "workflow:1000", prob: 0.05, pin: stack}
    - {tool_name: memory_new OR memory_update_string OR memory_append_string, prob: 0.4, pin: stack}
    - {tool_name: memory_new, aux_prompt: "say:maze.summarize", prob: 0.1, pin: stack}
    - {tool_name: /maze_game/command, tools_name: all_tools, pin: write}

exchange:
  title: say:maze.workflows.exchange
  pin: wde
  bandits:
    - {tool_name: reply, tools_name: null_tools}

talk:
  title: say:maze.workflows.talk
  pin: wde
  bandits:
    - {tool_name: reply}
