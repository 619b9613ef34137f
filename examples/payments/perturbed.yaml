# Every message has its date, and none has a label. `perturb` takes each date out, or changes it, and asks again.
# The messages are made up. Needs a llama.cpp server with SmolLM2-360M on port 8080.
endpoints:
  local:
    base_url: http://127.0.0.1:8080/v1

models:
  - id: local:smollm2-360m
    mode: schema
    params: {max_tokens: 80}

schema:
  type: object
  properties:
    amount: {type: number}
    date: {type: string, format: date}
  required: [amount, date]
  additionalProperties: false

prompt: |-
  Message: {{ message }}
  Give its amount and date as JSON. If the message has no date, the date is null.

cases:
  - message: Orchard Supplies paid 310.50 on 2025-03-04, ref PAY-7731.
  - message: Harbour Print sent 88.00 on 2025-01-17.
  - message: On 9 February 2025, Northgate Tools settled PAY-1042 with 1999.99.
  - message: Kestrel Freight wired 12,400.00 on 2025-04-30 under PAY-5520.
  - message: Got 15.75 from Maple Cafe on June 21st, 2025.
  - message: Blue Door Studio paid 640 on 28/02/2025.
  - message: Fenwick Labs paid 250.00 on 15 July 2025.
  - message: "From: Alder Logistics. Amount 930.10, booked 2025-08-18."
  - message: Juniper Florists paid 65 (sixty-five) on 12 September 2025.
  - message: Linden Bakery sent 42 on 2025-10-23.

trials: 10
perturb: [remove, replace]
