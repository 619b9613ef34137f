# One small model behind a local OpenAI-compatible server, such as llama.cpp's llama-server.
# Does a better prompt help, and does constrained decoding?
endpoints:
  local:
    base_url: http://127.0.0.1:8080/v1
models:
  - id: local:smollm2-360m
    name: smollm2-prompt
    mode: prompt
    params: {max_tokens: 200}
  - id: local:smollm2-360m
    name: smollm2-strict
    mode: schema
    params: {max_tokens: 200}
schema: ticket.schema.json
prompts:
  v1: Return one JSON object with ticket_id, severity and summary.
  v2: |
    Write a support ticket about a printer that will not print, as one JSON object and nothing else.
    Use exactly these keys:
    - "ticket_id": "TCK-" followed by four digits, such as "TCK-2048"
    - "severity": "low", "medium" or "high"
    - "summary": one short sentence
