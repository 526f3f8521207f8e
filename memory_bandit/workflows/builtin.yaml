# Every agent has these, unless it defines a workflow of the same name.
main:
  title: say:harness.main_title
  pin: de
  bandits:
    - {tool_name: memory_read, arg: "memory:9997", prob: 0.1}
    - {tool_name: memory_read, arg: "memory:9998", prob: 0.1}
    - {tool_name: memory_read, prob: 0.5, times: 3, pin: stack}
    - {tool_name: workflow_do, arg: "workflow:1000", prob: 0.05, pin: stack}
    - {tool_name: memory_new OR memory_update_string OR memory_append_string, prob: 0.4, pin: stack}
    - {tool_name: memory_new, aux_prompt: "say:harness.summarize_turns", prob: 0.1, pin: stack}
"1000":
  title: say:harness.upkeep_title
  pin: wd
  bandits:
    - {tool_name: memory_read, arg: "memory:9994"}
    - {tool_name: subwork_done, aux_prompt: "say:harness.upkeep_guidance"}
