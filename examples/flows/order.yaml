# {"id": "o-1", "customer": "c-1", "lines": [{"sku": "kettle", "quantity": 1}]}   is shipped: 201.
# {"id": "o-2", "customer": "c-9", "lines": [{"sku": "kettle", "quantity": 1}]}   looks like fraud, so its stock is released: 422.
# {"id": "o-3", "customer": "c-1", "lines": [{"sku": "kettle", "quantity": 1}, {"sku": "filters", "quantity": 90}]}   has a line that is too large to ship, so all is undone: 502.
# An order of more than 500 euros, such as nine grinders, waits on the canvas's Approvals page.
name: order
description: Reserve, check, approve, charge and ship an order, and undo it all if a step fails.
business_key: "{{ request.body.id }}"
input_schema:
  type: object
  required: [id, customer, lines]
  properties:
    id: {type: string, minLength: 1}
    customer: {type: string, minLength: 1}
    lines:
      type: array
      minItems: 1
      items:
        type: object
        required: [sku, quantity]
        properties:
          sku: {type: string}
          quantity: {type: integer, minimum: 1}
  examples:
    - {id: o-1, customer: c-1, lines: [{sku: kettle, quantity: 1}, {sku: filters, quantity: 2}]}
    - {id: o-4, customer: c-1, lines: [{sku: grinder, quantity: 9}]}

nodes:
  - {id: request, type: request}
  - id: reserve
    type: adapter
    adapter: Warehouse
    args: {method: POST, path: /reservations, body: "{{ request.body.lines }}"}
    compensate:
      adapter: Warehouse
      args: {method: DELETE, path: "/reservations/{{ result.id }}"}

  - id: fraud
    type: adapter
    adapter: Fraud
    args: {path: "/scores/{{ request.body.customer }}"}
    retry: {attempts: 3}
  # Only a run that fails is undone, so a refusal is a guard and not a response.
  - id: honest
    type: util.guard
    field_path: risk
    operator: lt
    value: 80
    message: The order was refused by the fraud check.

  - id: large
    type: decision
    label: Over 500?
    data_source: "slot_result:reserve"
    field_path: price
    operator: gt
    value: 500
  - id: approval
    type: wait.signal
    approval: true
    message: "Ship {{ nodes.reserve.price }} euros of goods to {{ request.body.customer }}?"
    timeout_ms: 259200000  # Three days.
  - id: signed_off
    type: util.guard
    field_path: approved
    operator: eq
    value: true
    message: The order was not approved.

  - id: pay
    type: flow.call
    flow: card-payment
    input: {amount: "{{ nodes.reserve.price }}"}
  - id: ship
    type: flow.foreach
    items: "{{ request.body.lines }}"
    concurrency: 4
    call:
      adapter: Warehouse
      args: {method: POST, path: /parcels, body: "{{ item }}"}
      compensate:
        adapter: Warehouse
        args: {method: DELETE, path: "/parcels/{{ result.id }}"}
  - id: shipped
    type: response
    status: 201
    body: {payment: "{{ nodes.pay }}", parcels: "{{ nodes.ship[*].id }}"}

connections:
  - {from: request, to: reserve}
  - {from: reserve, to: fraud}
  - {from: fraud, to: honest}
  - {from: honest, to: large}
  - {from: large, port: no, to: pay}
  - {from: large, port: yes, to: approval}
  - {from: approval, port: approved, to: signed_off}
  - {from: approval, port: rejected, to: signed_off}
  - {from: approval, port: timeout, to: signed_off}
  - {from: signed_off, to: pay}
  - {from: pay, to: ship}
  - {from: ship, to: shipped}
