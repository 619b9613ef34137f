# The first prompt leaves the key names to the model, and the second shows it the schema.
# Which shapes come back? The messages are made up.
models:
  - id: openai:gpt-4o-mini
    mode: json
schema: order.schema.json
prompts:
  loose: "Extract the order's id, the customer's email, the items and any coupon as JSON: {{ message }}"
  with-schema: "Extract the order as JSON that matches {{ schema }}: {{ message }}"
cases:
  - id: one-item
    message: Order ORD-1001 for ana@example.com, 2 of MUG-01.
    expect: {customer_email: ana@example.com, coupon: null}
  - id: two-items
    message: ben@example.com wants one LAMP-07 and three PEN-12 (ORD-1002), with coupon SPRING.
    expect: {customer_email: ben@example.com, coupon: SPRING}
grounded: {order_id: message, "items[].sku": message}
