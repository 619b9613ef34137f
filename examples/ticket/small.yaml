# No answer of SmolLM2-360M passes. Try `probity improve small.yaml --budget 240`.
# Needs a llama.cpp server with that model on port 8080.
endpoints:
  local:
    base_url: http://127.0.0.1:8080/v1

models:
  - id: local:smollm2-360m
    params: {max_tokens: 200}

schema: ticket.schema.json

prompt: Return one JSON object with ticket_id, severity and summary.
