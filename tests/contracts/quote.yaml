description: Prices a parcel.
input_schema:
  type: object
  required: [parcel]
  properties:
    parcel: {$ref: "#/$defs/parcel"}
  $defs:
    parcel:
      type: object
      required: [kg]
      properties: {kg: {type: number}}
output_schema:
  type: object
  required: [price, currency, shop]
  properties:
    price: {type: number}
    currency: {type: string}
    shop: {type: string}
nodes:
  - {id: req, type: request}
  - {id: is_light, type: decision, field_path: parcel.kg, operator: lt, value: 30}
  - id: quoted
    type: response
    status: 201
    headers: {X-Carrier: post}
    body:
      price: "{{ multiply(input.parcel.kg, `1.5`) }}"
      currency: "{{ not_null(request.query.currency, 'EUR') }}"
      shop: "{{ not_null(request.headers.\"X-Shop\", 'main') }}"
  - {id: refused, type: response, status: 422, body: Too heavy.}
connections:
  - {from: req, to: is_light}
  - {from: is_light, port: yes, to: quoted}
  - {from: is_light, port: no, to: refused}
