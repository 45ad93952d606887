flow: ../flows/checkout.yaml
adapters_file: ../adapters.yaml

mocks:
  price: {result: {sku: kettle, price: 99.8}}

cases:
  - name: a busy payment service is asked again
    request: &kettles {body: {sku: kettle, quantity: 2}}
    mocks:
      payment: [{error: http_503}, {result: {id: ch-1, amount: 99.8, status: paid}}]
    expect:
      response: {status: 201, includes: {ordered: true, payment: {id: ch-1}}}
      calls:
        price: [{path: /prices/kettle, query: {quantity: ["2"]}}]
        payment: 2
      total_ms: 100

  - name: a declined payment is not retried
    request: *kettles
    mocks:
      payment: {error: http_402}
    expect:
      response: {status: 422, body: {ordered: false, failed_at: payment, code: http_402}}
      calls:
        payment: [{method: POST, body: {price: {sku: kettle, price: 99.8}}}]

  - name: nothing is charged without a price
    request: *kettles
    mocks:
      price: {error: timeout}
    expect:
      branches: {outcome: error}
      nodes: {payment: skipped/upstream_failed}

  - name: an order needs a quantity
    request: {body: {sku: kettle}}
    expect: {status: refused}
