# The message has no date, and the prompt asks for null. In `schema` mode a required date must still be
# written, so the model invents one. Needs a llama.cpp server with SmolLM2-360M on port 8080.
endpoints:
  local:
    base_url: http://127.0.0.1:8080/v1
models:
  - id: local:smollm2-360m
    mode: schema
    params: {max_tokens: 120}
schemas:
  required: required.schema.json
  nullable: nullable.schema.json
prompt: |
  Extract the payment from the message as JSON with payer, amount, date and reference.
  If a field is absent from the message, use null. Do not guess.

  Message: {{ message }}
cases:
  - id: no-date
    message: Payment from Orchard Supplies, 310.50, ref PAY-7731.
    expect: {amount: 310.5, date: null}
trials: 20
