format: tracebench-workflow
version: 2
name: remind

patterns:
  - text: 'Remind {email} to {title} on day {days}'
    example: Remind kim@example.com to call Al on day 2
  - text: '{tone} remind {email} to {title} tomorrow'

inputs:
  - name: email
    type: string
    slot: word
  - name: title
    type: string
    slot: text
  - name: days
    type: string
    slot: number
    optional: true
  - name: tone
    type: string
    slot: choice
    phrases: [please, would you]
    optional: true

nodes:
  - id: wait
    kind: TRANSFORM
    expr: 'inputs.days == null ? 1 : number(inputs.days)'

  - id: soon
    kind: DECISION
    expr: wait <= 7
    escalate: no reminder was set so far ahead
    seen:
      for: [t1, t2]
      against: [t3]

  - id: vault
    kind: TOOL
    tool: vault.get_passwords
    args:
      email:
        class: user_input
        expr: inputs.email

  - id: login
    kind: TOOL
    tool: todo.login
    args:
      password:
        class: transform_edge
        expr: one(vault.filter(x, x.app == "todo")).password
      username:
        class: user_input
        expr: inputs.email

  - id: add
    kind: TOOL
    tool: todo.add_todo
    after:
      - {node: soon}
    args:
      access_token:
        class: copy_edge
        expr: login.access_token
      due_date:
        class: transform_edge
        expr: formatTime(now + wait * 86400, "2006-01-02")
      title:
        class: user_input
        expr: inputs.title

tools:
  - {name: vault.get_passwords, effect: read}
  - {name: todo.login, effect: read}
  - {name: todo.add_todo, effect: write}
