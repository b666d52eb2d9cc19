# Built-in graders need no key and cost nothing, so they grade every run.
judges:
  - {name: numbers, builtin: numeric_invariant, alert: {below: 0.75, window: 50}}
  - {name: key-facts, builtin: string_content}
  - {name: tools, builtin: tool_selection}
  - {name: arguments, builtin: tool_args}
  - {name: repeats, builtin: trajectory}
  - {name: finished, builtin: completion}
rules:
  - name: every-answer
    agents: "*"
    judges: [numbers, key-facts, tools, arguments, repeats]
    sample_percent: 100
  - name: every-ending
    agents: "*"
    judges: [finished]
    sample_percent: 100
    filters:
      - {field: status, op: not_equals, value: running}
