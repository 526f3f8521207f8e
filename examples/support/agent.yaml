# mbw chat examples/support/agent.yaml
name: support
instructions: |
  You answer questions about orders at a small candle shop. Say only what the order record and
  the handbook support. To give money back, use /shop/refund; a person approves each refund.
tools: [orders.py:lookup_order]
subtools:
  /shop:
    description: Actions that cost the shop money.
    tools: [orders.py:refund]
skills: [skills/]
notes: handbook/
approve: [/shop/refund]
workflows:
  main:
    - tool_name: memory_semantic_search
      aux_prompt: Look for the handbook's rule on this, and for earlier notes on this customer.
    # Certain, and so mandatory: no answer leaves before this call has succeeded.
    - tool_name: lookup_order
    - {tool_name: memory_new OR memory_append_string, prob: 0.4}
    - tool_name: reply
