# {"amount": 20}  is charged: 200. The flow `order` calls this one.
name: card-payment
description: Charge a card. If the run that asked for it fails later, the charge is refunded.
input_schema:
  type: object
  required: [amount]
  properties:
    amount: {type: number, exclusiveMinimum: 0}
  examples: [{amount: 20}]

nodes:
  - {id: request, type: request}
  - id: charge
    type: adapter
    adapter: Payments
    args: {method: POST, path: /captures, body: {amount: "{{ input.amount }}"}}
    compensate:
      adapter: Payments
      args: {method: POST, path: /refunds, body: {capture: "{{ result.id }}"}}
      idempotent: true
  - {id: paid, type: response}

connections:
  - {from: request, to: charge}
  - {from: charge, to: paid}
