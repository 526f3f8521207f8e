"""A refund that is stopped, looked up, confirmed and made. A script plays the model."""

from memory_bandit import Agent, LedgerEvent, Rule
from memory_bandit.testing import ScriptedModel, call


def lookup_order(order_id: int) -> str:
    """Look an order up by its number."""
    return f"Order {order_id}: two candles, 2,400 yen."


def refund(order_id: int) -> str:
    """Give the money for an order back."""
    return f"Order {order_id} is refunded."


def show(event: LedgerEvent) -> None:
    if event["type"] == "tool":
        print(f"call   {event['name']}(order_id={event['args']['order_id']}): {event['outcome']}")


rule: Rule = {"after": "lookup_order", "same": "order_id", "confirm": True}
agent = Agent(
    tools=[lookup_order, refund],
    read_only=[lookup_order],
    requires={"refund": rule},
    workflows={"main": ["reply"]},
)
script = ScriptedModel(
    call("refund", order_id=7),
    call("lookup_order", order_id=7),
    call("refund", order_id=7),
    "Your money is on its way.",
)

if __name__ == "__main__":
    chat = agent.thread(model=script, embeddings="none", on_event=show)
    for message in ("Order 7 came broken.", "Yes"):
        print(f"user   {message}")
        print(f"agent  {chat.step(message).reply}")
