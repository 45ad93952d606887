# {"id": "c-1"}  is premium, and gets perks.
# {"id": "c-2"}  is standard, and gets an upgrade offer.
# {"id": "c-9"}  is unknown to the CRM, so its fallback answers.
name: customer-360
description: One view of a customer, put together from the CRM, orders and loyalty services.
input_schema:
  type: object
  required: [id]
  properties:
    id: {type: string, minLength: 1}
  examples: [{id: c-1}, {id: c-2}]

nodes:
  - {id: request, type: request}

  # Both depend only on the request, so they run side by side.
  - id: crm
    type: slot
    label: Look up the customer
    adapter: CrmAdapter
    args: {path: "/customers/{{ request.body.id }}"}
    timeout_ms: 3000
    fallback:
      - value: {id: "{{ request.body.id }}", tier: standard}
  - id: orders
    type: slot
    label: Recent orders
    adapter: Orders
    args: {path: /recent, query: {customer: "{{ request.body.id }}"}}

  - id: is_premium
    type: decision
    label: Premium tier?
    data_source: slot_result:crm
    field_path: tier
    operator: eq
    value: premium
    yes_label: premium
    no_label: standard
  - id: perks
    type: slot
    label: Perks
    adapter: Loyalty
    args: {path: "/perks/{{ nodes.crm.id }}"}
  - id: offer
    type: slot
    label: Upgrade offer
    adapter: Loyalty
    args: {path: "/offers/{{ nodes.crm.id }}"}

  # A merge keys its inputs by name, and leaves out the branch that was not taken.
  - {id: profile, type: merge}
  - {id: response, type: response}

connections:
  - {from: request, to: crm}
  - {from: request, to: orders}
  - {from: crm, to: is_premium}
  - {from: is_premium, port: yes, to: perks}
  - {from: is_premium, port: no, to: offer}
  - {from: crm, to: profile}
  - {from: orders, to: profile}
  - {from: perks, to: profile}
  - {from: offer, to: profile}
  - {from: profile, to: response}
