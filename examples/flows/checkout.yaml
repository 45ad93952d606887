# {"sku": "kettle", "quantity": 2}   is paid on the second attempt: 201.
# {"sku": "grinder", "quantity": 9}  is over the payment limit, and the try catches that: 422.
name: checkout
description: Price an order and take its payment, retrying without ever charging twice.
input_schema:
  type: object
  required: [sku, quantity]
  properties:
    sku: {type: string, minLength: 1}
    quantity: {type: integer, minimum: 1, maximum: 100}
  examples: [{sku: kettle, quantity: 2}, {sku: grinder, quantity: 9}]
output_schema:
  type: object
  required: [ordered, price, payment]
  properties:
    ordered: {type: boolean}
    price: {type: object}
    payment:
      type: object
      required: [id, amount, status]
      properties: {id: {type: string}, amount: {type: number}, status: {type: string}}

nodes:
  - {id: request, type: request}
  - id: price
    type: slot
    adapter: Catalog
    args:
      path: "/prices/{{ request.body.sku }}"
      query: {quantity: "{{ request.body.quantity }}"}

  # It sets no body, so it sends what its dependency gives it: {"price": ...}.
  # A POST may be retried only if it says `idempotent`; every attempt has the same Idempotency-Key.
  - id: payment
    type: slot
    adapter: Payments
    args: {method: POST, path: /charges}
    idempotent: true
    retry: {attempts: 3, backoff_ms: 100}

  - {id: outcome, type: router.try, label: Paid?}
  - id: confirmed
    type: response
    status: 201
    body: {ordered: true, price: "{{ nodes.price }}", payment: "{{ input }}"}
  - id: refused
    type: response
    status: 422
    body: {ordered: false, failed_at: "{{ input.node_id }}", code: "{{ input.code }}"}

connections:
  - {from: request, to: price}
  - {from: price, to: payment, type: dependency, use_result: true}
  - {from: payment, to: outcome}
  - {from: outcome, port: ok, to: confirmed}
  - {from: outcome, port: error, to: refused}
