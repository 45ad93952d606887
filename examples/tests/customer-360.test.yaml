flow: ../flows/customer-360.yaml
adapters_file: ../adapters.yaml

mocks:
  orders: {result: [{id: o-1}], after_ms: 40}
  perks: {result: {points: 4200}}
  offer: {result: {upgrade_to: premium}}

cases:
  - name: a premium customer gets perks
    request: {body: {id: c-1}}
    mocks:
      crm: {result: {id: c-1, tier: premium}, after_ms: 25}
    expect:
      branches: {is_premium: yes}
      response:
        body: {crm: {id: c-1, tier: premium}, orders: [{id: o-1}], perks: {points: 4200}}
      calls: {perks: [{path: /perks/c-1}], offer: 0}

  - name: a slow CRM makes the customer a standard one
    request: {body: {id: c-1}}
    mocks:
      crm: {result: {id: c-1, tier: premium}, after_ms: 5000}
    expect:
      nodes: {crm: fallback/timeout, perks: skipped}
      response:
        includes: {crm: {tier: standard}, offer: {upgrade_to: premium}}
      total_ms: 3000

  - name: there is no view without the orders
    request: {body: {id: c-2}}
    mocks:
      crm: {result: {id: c-2, tier: standard}}
      orders: {error: connection_error}
    expect:
      error: {code: connection_error, node_id: orders}
