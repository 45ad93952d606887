# {"sku": "kettle", "country": "DE"}   gives the whole page.
# {"sku": "grinder", "country": "DE"}  has slow reviews: they time out, and a fallback stands in.
# {"sku": "kettle"}                    skips a required slot: 206, with X-Skipped-Slots: delivery.
name: product-page
description: A product page that still loads when one of its services is slow.
input_schema:
  type: object
  required: [sku]
  properties:
    sku: {type: string, minLength: 1}
    country: {type: string}
  examples: [{sku: kettle, country: DE}, {sku: grinder, country: DE}, {sku: kettle}]

nodes:
  - {id: request, type: request}
  - id: product
    type: slot
    adapter: Catalog
    args: {path: "/products/{{ request.body.sku }}"}
  - id: reviews
    type: slot
    adapter: Reviews
    args: {path: "/summaries/{{ request.body.sku }}"}
    timeout_ms: 500
    fallback:
      - value: {rating: null, count: 0}

  - id: has_country
    type: router.filter
    label: Country given?
    field_path: country
    operator: present
  - id: delivery
    type: slot
    required: true
    adapter: Warehouse
    args:
      path: "/delivery/{{ request.body.sku }}"
      query: {country: "{{ request.body.country }}"}

  - {id: page, type: merge}
  - {id: response, type: response}

connections:
  - {from: request, to: product}
  - {from: request, to: reviews}
  - {from: request, to: has_country}
  - {from: has_country, to: delivery}
  - {from: product, to: page}
  - {from: reviews, to: page}
  - {from: delivery, to: page}
  - {from: page, to: response}
