flow: ../flows/shipping-quote.yaml
adapters_file: ../adapters.yaml

mocks:
  air: {result: {carrier: air}, after_ms: 30}
  road: {result: {carrier: road}, after_ms: 400}

cases:
  - name: a parcel at home needs no carrier
    request: {body: {country: DE, kg: 2}}
    expect:
      response: {includes: {carrier: post, price: 4.3}}
      calls: {air: 0, road: 0}

  - name: the first offer wins
    request: &abroad {body: {country: FR, kg: 2}}
    expect:
      response: {body: {carrier: air}}
      nodes: {road: cancelled/race_lost}
      total_ms: 30

  - name: a slower offer beats a quick refusal
    request: *abroad
    mocks:
      air: {error: http_422, after_ms: 30}
    expect:
      response: {body: {carrier: road}}

  - name: no carrier makes an offer
    request: *abroad
    mocks:
      air: {error: http_422}
      road: {error: http_500}
    expect:
      error: {code: http_422, node_id: air}

  - name: a country that is not served
    request: {body: {country: NZ, kg: 2}}
    expect:
      branches: {zone: default}
      response: {status: 422, body: {message: No carrier serves NZ.}}
