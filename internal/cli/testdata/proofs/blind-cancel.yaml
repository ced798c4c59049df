format: tracebench-workflow
version: 1
name: cancel
inputs: [{name: order, type: string}]
nodes:
  - id: cancel
    kind: TOOL
    tool: cancel_pending_order
    args:
      order_id: {class: user_input, expr: inputs.order}
      reason: {class: constant, expr: '"no longer needed"'}
tools: [{name: cancel_pending_order, effect: irreversible}]
