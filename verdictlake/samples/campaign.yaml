# Two versions of a rule-based agent, on both sample test sets. It needs no key.
name: sample-agent
type: agent
targets:
  - {name: sample-v1, python: "verdictlake.samples.agent:v1"}
  - {name: sample-v2, python: "verdictlake.samples.agent:v2"}
iterations: 2
tests: [sample-support, sample-agent]
