models: [openai:gpt-4o-mini]
schema: ticket.schema.json
prompt: Return one JSON object with ticket_id, severity and summary.
