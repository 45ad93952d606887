flow: ../flows/order.yaml
adapters_file: ../adapters.yaml

mocks:
  reserve: {result: {id: r-1, price: 60}}
  reserve:undo: {result: null}
  fraud: {result: {risk: 5}}
  pay: {result: {id: cap-1}}
  ship: {result: {id: p-1}}

cases:
  - name: a small order is shipped line by line
    request: &order
      body:
        id: o-1
        customer: c-1
        lines: [{sku: kettle, quantity: 1}, {sku: filters, quantity: 2}]
    mocks:
      ship[1]: {result: {id: p-2}}
    expect:
      response: {status: 201, body: {payment: {id: cap-1}, parcels: [p-1, p-2]}}
      nodes: {approval: skipped}
      compensation: {}

  - name: fraud releases the stock
    request: *order
    mocks:
      fraud: {result: {risk: 80}}
    expect:
      error: {code: guard_failed, node_id: honest}
      calls:
        reserve:undo: [{method: DELETE, path: /reservations/r-1}]

  - name: a large order is approved a day later
    request: *order
    mocks: &large
      reserve: {result: {id: r-1, price: 900}}
    signals:
      - {name: approval, at_ms: 86400000, payload: {approved: true}}
    expect:
      response: {status: 201}
      total_ms: 86400000

  - name: a rejected order is not paid
    request: *order
    mocks: *large
    signals:
      - {name: approval, payload: {approved: false}}
    expect:
      error: {node_id: signed_off}
      nodes: {pay: skipped}
      compensation: {reserve: ok}

  - name: an approval after three days is too late
    request: *order
    mocks: *large
    signals:
      - {name: approval, at_ms: 259200001, payload: {approved: true}, refused: signal_late}
    expect:
      error: {node_id: signed_off}
      branches: {approval: timeout}

  - name: a line that cannot be shipped undoes it all
    request: *order
    mocks:
      pay/charge: {result: {id: cap-7}}
      ship[1]: {error: http_422}
      ship:undo: {result: null}
      pay/charge:undo: [{error: http_503}, {result: null}]
    expect:
      error: {code: http_422, node_id: ship}
      compensation: {ship: ok, pay: ok, reserve: ok}
      calls:
        ship:undo: [{path: /parcels/p-1}]
        pay/charge:undo: [{body: {capture: cap-7}}, {body: {capture: cap-7}}]
