# Every agent has these, unless it defines a workflow of the same name.
main:
  title: say:harness.main_title
  pin: de
  bandits:
    # A missed search is lost for good. A missed note is made up for by the next.
    - {tool_name: memory_semantic_search, args: {search_str: "{message}"}, pin: stack}
    - {tool_name: memory_new, prob: 0.4, pin: stack}
"1000":
  title: say:harness.upkeep_title
  pin: wd
  bandits:
    - {tool_name: memory_read, arg: "memory:9994"}
    - {tool_name: subwork_done, aux_prompt: "say:harness.upkeep_guidance"}
