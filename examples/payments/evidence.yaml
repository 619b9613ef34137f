# Every date must come with the words that state it, and those words must be in the message.
# The messages are made up. Needs a llama.cpp server with SmolLM2-360M on port 8080.
endpoints:
  local:
    base_url: http://127.0.0.1:8080/v1
models:
  - id: local:smollm2-360m
    mode: schema
    params: {max_tokens: 160}
schemas:
  evidence: evidence.schema.json
prompt: |
  Extract the payment from the message as JSON with payer, amount, date_quote, date and reference.
  date_quote is the words of the message that state the date, copied exactly.
  Use null for a field that the message does not give.

  Message: {{ message }}
cases: messages.csv
evidence:
  - {value: date, quote: date_quote, source: message}
trials: 12
