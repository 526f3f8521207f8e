# An agent with associative memory has this, unless it defines a workflow of the same name.
reflect:
  title: say:associative.reflection_title
  pin: wd
  bandits:
    - {tool_name: /associative/write_reflection, times: 2, aux_prompt: "say:associative.guidance"}
