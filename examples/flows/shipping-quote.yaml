# {"country": "DE", "kg": 2}   is domestic, and needs no call.
# {"country": "FR", "kg": 2}   asks two carriers: air answers first, and road is cancelled.
# {"country": "FR", "kg": 40}  is too heavy for air, so road wins although it is slower.
# {"country": "NZ", "kg": 2}   matches no case: 422.
name: shipping-quote
description: A flat rate at home, and abroad the first carrier to make an offer.
input_schema:
  type: object
  required: [country, kg]
  properties:
    country: {type: string}
    kg: {type: number, exclusiveMinimum: 0, maximum: 1000}
  examples: [{country: FR, kg: 2}, {country: FR, kg: 40}, {country: DE, kg: 2}]

nodes:
  - {id: request, type: request}
  - id: zone
    type: router.switch
    label: Where to?
    field_path: country
    cases:
      - {port: domestic, operator: eq, value: DE}
      - {port: europe, operator: in, value: [AT, BE, DK, FR, NL, PL]}

  - id: flat_rate
    type: transform
    value:
      carrier: post
      price: "{{ round(add(`3.5`, multiply(request.body.kg, `0.4`)), `2`) }}"
      currency: EUR
      days: 2

  - id: air
    type: adapter
    adapter: AirFreight
    args: {path: /quote, query: {kg: "{{ request.body.kg }}"}}
  - id: road
    type: adapter
    adapter: RoadFreight
    args: {path: /quote, query: {kg: "{{ request.body.kg }}"}}
  - {id: first_offer, type: router.race}

  # Both inputs come from the same switch, so the response takes whichever one is live.
  - {id: quoted, type: response}
  - id: not_served
    type: response
    status: 422
    body: {message: "No carrier serves {{ request.body.country }}."}

connections:
  - {from: request, to: zone}
  - {from: zone, port: domestic, to: flat_rate}
  - {from: zone, port: europe, to: air}
  - {from: zone, port: europe, to: road}
  - {from: zone, port: default, to: not_served}
  - {from: air, to: first_offer}
  - {from: road, to: first_offer}
  - {from: flat_rate, to: quoted}
  - {from: first_offer, to: quoted}
