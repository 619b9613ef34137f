-- The names of an answer's tool calls, with the places of their arguments in `output`.
ALTER TABLE calls ADD COLUMN tool_calls TEXT;
-- What the provider reported that it charged, in US dollars.
ALTER TABLE calls ADD COLUMN cost REAL;
