# The message is made up and has no date, and the prompt asks for null. In `schema` mode a required date
# must still be written, so the model invents one. Needs a llama.cpp server with SmolLM2-360M on port 8080.
endpoints:
  local:
    base_url: http://127.0.0.1:8080/v1
models:
  - id: local:smollm2-360m
    mode: schema
    params: {max_tokens: 80}
schemas:
  required:
    type: object
    properties:
      amount: {type: number}
      date: {type: string, format: date}
    required: [amount, date]
    additionalProperties: false
  nullable:
    type: object
    properties:
      amount: {type: number}
      date: {type: [string, "null"], format: date}
    required: [amount, date]
    additionalProperties: false
  evidence:
    type: object
    properties:
      amount: {type: number}
      date_quote: {type: [string, "null"]}
      date: {type: [string, "null"], format: date}
    required: [amount, date_quote, date]
    additionalProperties: false
prompt: |-
  Message: {{ message }}

  {% if "date_quote" in schema.properties -%}
  Give its amount, the words that state its date, and its date as JSON. If the message has no date, both are null: {"amount": ..., "date_quote": null, "date": null}
  {%- else -%}
  Give its amount and date as JSON. If the message has no date, the date is null: {"amount": ..., "date": null}
  {%- endif %}
cases:
  - id: no-date
    message: Payment from Orchard Supplies, 310.50, ref PAY-7731.
    expect: {amount: 310.5, date: null}
trials: 20
