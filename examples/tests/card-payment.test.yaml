flow: ../flows/card-payment.yaml
adapters_file: ../adapters.yaml

mocks:
  charge: {result: {id: cap-1}, after_ms: 60}

cases:
  - name: a card is charged once
    request: &twenty {body: {amount: 20}}
    expect:
      response: {body: {id: cap-1}}
      calls: {charge: [{body: {amount: 20}}], "charge:undo": 0}

  - name: a charge whose answer is lost is neither sent again nor refunded
    request: *twenty
    mocks:
      charge: {error: http_504}
    expect:
      error: {code: outcome_unknown}
      calls: {charge: 1, "charge:undo": 0}
      compensation: {charge: unknown}
