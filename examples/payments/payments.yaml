# Some messages lack a date or a reference. Does the model keep the contract more often when the schema
# lets it say so? The messages are made up, and the prices are examples: enter your own.
models:
  - id: openai:gpt-4o-mini
    price: {input: 0.15, output: 0.60}
  - id: openai:gpt-4o-mini
    name: gpt-4o-mini-strict
    mode: schema
    price: {input: 0.15, output: 0.60}
schemas:
  required: required.schema.json
  nullable: nullable.schema.json
prompt: {file: prompts/extract.md}
cases: messages.csv
rules:
  amount-plausible: output.amount > 0 && output.amount < 1000000
  date-not-in-future: output.date == null || date(output.date) <= now
grounded: {reference: message}
trials: 120
repair: 1
require: 0.90
budget: {calls: 1000, cost: 0.50, time: 30m}
