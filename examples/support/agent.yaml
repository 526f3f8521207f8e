# mbw chat examples/support/agent.yaml (its expressions need the cel extra)
name: support
instructions: |
  You answer questions about orders at a small candle shop. Say only what the order record and
  the handbook support.
tools: [orders.py:lookup_order]
read_only: [lookup_order]
subtools:
  /shop:
    description: Actions that cost the shop money.
    tools: [orders.py:refund]
skills: [skills/]
notes: handbook/
describe:
  /shop/refund: orders.py:describe_refund
approver: staff
requires:
  /shop/refund:
    - name: delivered
      after: lookup_order
      same: order_id
      where: result[string(args.order_id)].status.startsWith("delivered")
      reason: An order that has not been delivered is not refunded.
    - {name: once, at_most: 1, per: order_id, reason: An order is refunded only once.}
    - {name: wanted, confirm: true}
    - {name: large, approve: args.amount > 2000}
update_threads: true
workflows:
  main:
    # The harness makes this call itself, so it costs no model call.
    - {tool_name: memory_semantic_search, args: {search_str: "{message}"}}
    - {tool_name: lookup_order, when: orders.py:is_about_an_order}
    - {tool_name: memory_new OR memory_append_string, prob: 0.4, when: orders.py:is_about_an_order}
    - reply
