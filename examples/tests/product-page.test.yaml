flow: ../flows/product-page.yaml
adapters_file: ../adapters.yaml

mocks:
  product: {result: {title: Kettle}}
  reviews: {result: {rating: 4.6, count: 212}}
  delivery: {result: {days: 2}}

cases:
  - name: the whole page
    request: {body: {sku: kettle, country: DE}}
    expect:
      status: ok
      response:
        body: {product: {title: Kettle}, reviews: {rating: 4.6, count: 212}, delivery: {days: 2}}

  - name: slow reviews hold the page for half a second
    request: {body: {sku: kettle, country: DE}}
    mocks:
      reviews: {error: timeout}
    expect:
      response: {includes: {reviews: {rating: null, count: 0}}}
      total_ms: 500

  - name: without a country the page is partial
    request: {body: {sku: kettle}}
    expect:
      status: partial
      skipped_slots: [delivery]
      branches: {has_country: drop}
