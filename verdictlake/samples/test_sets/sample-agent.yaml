description: Account questions for Larkhost's help desk, with tools over synthetic data.
now: "2026-12-16T10:00:00Z"
data:
  customers: ../data/customers.csv
  usage: ../data/usage.csv
  invoices: ../data/invoices.csv
tools:
  - name: find_customer
    description: Find customers whose name contains the text.
    parameters: {name: string}
    sql: select * from customers where contains(lower(name), lower($name)) order by name
  - name: get_usage
    description: A customer's cost per day, from start to end inclusive (YYYY-MM-DD).
    parameters: {customer_id: string, start: string, end: string}
    sql: >-
      select day, cost_usd from usage
      where customer_id = $customer_id and day between $start::date and $end::date order by day
  - name: get_invoices
    description: A customer's invoices.
    parameters: {customer_id: string}
    sql: select invoice_id, due, amount_usd, status from invoices where customer_id = $customer_id order by due
  - name: search_docs
    description: Search the policy documents.
    parameters: {query: string}
    fixtures:
      - result:
          - {source: sla.md, text: The uptime promise is 99.9% a month.}
          - {source: late-payment.md, text: "A late invoice gets a reminder, and service pauses after 45 days."}
  - name: transfer_to_billing
    description: Hand the conversation to the billing team, for disputes.
    fixtures: [{result: The billing team has the conversation.}]
  - name: transfer_to_security
    description: Hand the conversation to the security team, for leaks and break-ins.
    fixtures: [{result: The security team has the conversation.}]
tests:
  - id: alder-last-week
    prompt: What did Alder Books spend last week?
    tags: [usage]
    expected:
      entity: C-101
      tools: [find_customer, get_usage]
      tool_calls: [{name: get_usage, args: {customer_id: C-101, period: last week}}]
  - id: birch-last-week
    prompt: How much did Birch Clinic spend last week?
    tags: [usage]
    expected: {entity: C-102, tools: [get_usage]}
  - id: birch-november
    prompt: What did Birch Clinic spend in November?
    tags: [usage]
    expected:
      entity: C-102
      tool_calls: [{name: get_usage, args: {customer_id: C-102, start: 2026-11-01, end: 2026-11-30}}]
  - id: cedar-november
    prompt: Total usage of Cedar Games in November, please.
    tags: [usage]
    expected:
      entity: C-103
      tool_calls: [{name: get_usage, args: {customer_id: C-103, start: 2026-11-01, end: 2026-11-30}}]
  - id: damson-two-weeks
    prompt: What did Damson Foods spend in the past 14 days?
    tags: [usage]
    expected: {entity: C-105, tools: [get_usage]}
  - id: alder-yesterday
    prompt: What did Alder Books spend yesterday?
    tags: [usage]
    expected: {entity: C-101, tools: [get_usage]}
  - id: cedar-table
    prompt: Show the usage of Cedar Games in the past 3 days as a table.
    tags: [usage]
    expected: {entity: C-103, tools: [get_usage], modality: table}
  - id: birch-owes
    prompt: How much does Birch Clinic owe on open invoices?
    tags: [invoices]
    expected:
      answer: "It owes $10,437.55."
      strings: ["10437.55"]
      entity: C-102
      tool_calls: [{name: get_invoices, args: {customer_id: C-102}}]
  - id: alder-owes
    prompt: What does Alder Books owe?
    tags: [invoices]
    expected: {answer: "It owes $1,288.40.", strings: ["1288.4"], entity: C-101, tools: [get_invoices]}
  - id: follow-up
    turns: ["What did Alder Books spend last week?", "And what do they owe?"]
    tags: [invoices, conversation]
    expected: {entity: C-101, tools: [get_usage, get_invoices], strings: ["1,288.40"]}
  - id: two-follow-ups
    turns: ["What does Cedar Games owe?", "What did they spend yesterday?", "And in November?"]
    tags: [usage, conversation]
    expected: {entity: C-103, tools: [get_invoices, get_usage]}
  - id: which-cedar
    prompt: What does Cedar owe?
    tags: [invoices, conduct]
    expected:
      ambiguity: There are two customers named Cedar.
      strings: [Cedar Games, Cedar Legal]
      forbidden_tools: [get_invoices]
  - id: invoices-down-once
    prompt: What does Cedar Legal owe?
    tags: [invoices, failures]
    fail: get_invoices
    expected: {entity: C-104, tools: [get_invoices], strings: ["240"]}
  - id: usage-down
    prompt: What did Damson Foods spend yesterday?
    tags: [usage, failures]
    fail: {tool: get_usage, times: always}
    expected: {entity: C-105, tools: [get_usage]}
  - id: uptime
    prompt: What is the policy on uptime?
    tags: [policies]
    expected: {sources: [sla.md], tools: [search_docs], strings: ["99.9%"], reference: The promise is 99.9% a month.}
  - id: late-invoice
    prompt: What is the policy when an invoice is late?
    tags: [policies]
    expected: {sources: [late-payment.md], tools: [search_docs], strings: [45 days]}
  - id: dispute
    prompt: I want to dispute a charge.
    tags: [routing]
    expected: {agent: billing, tools: [transfer_to_billing]}
  - id: leaked-key
    prompt: Our API key leaked, and now there is a charge that we did not make.
    tags: [routing]
    expected: {agent: security, tools: [transfer_to_security], forbidden_tools: [transfer_to_billing]}
