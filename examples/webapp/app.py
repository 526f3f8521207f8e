"""A shop's support service: `python examples/webapp/app.py --model openai:NAME`.

It needs the `webapp` extra, and listens on 127.0.0.1. To stay short it believes the `X-Customer`
header; a real service takes the customer from its own login.

    curl -N localhost:8000/chat -H 'X-Customer: kim' --json '{"message": "Refund order 7."}'
    curl localhost:8000/approvals/kim -H "X-Staff-Key: $KEY"
    curl -N localhost:8000/approvals/kim -H "X-Staff-Key: $KEY" \\
        --json '{"decision": "allow", "id": "…"}'
    curl -X DELETE localhost:8000/me -H 'X-Customer: kim'
"""

import argparse
import json
import logging
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from memory_bandit import Agent, Bank, InputError, MemoryBanditError, ThreadBusyError, View

HANDBOOK = Path(__file__).parents[1] / "support" / "handbook"
ORDERS = {"kim": {7: "beeswax candles, 2,400 yen"}, "lee": {8: "brass snuffer, 1,800 yen"}}


@dataclass(frozen=True)
class Customer:
    name: str
    orders: dict[int, str]


async def lookup_order(order_id: int, view: View) -> str:
    """Look up one of the customer's orders."""
    if order_id not in view.context.orders:
        raise LookupError(f"This customer's orders are {list(view.context.orders)}.")
    return str(view.context.orders[order_id])


async def refund(order_id: int, view: View) -> str:
    """Give the money for an order back."""
    return f"Refunded order {order_id} to {view.context.name}."


agent = Agent(
    "support",
    instructions="You help one customer of a candle shop. Follow the handbook.",
    tools=[lookup_order, refund],
    read_only=[lookup_order],
    shared_banks=["handbook"],
    requires={"refund": {"after": "lookup_order", "same": "order_id"}},
    approve=["refund"],
    update_threads=True,
    workflows={
        "main": [
            {"tool_name": "memory_semantic_search", "args": {"search_str": "{message}"}},
            {"tool_name": "/sys/keep_message", "args": {}},
            "reply",
        ]
    },
)


class Said(BaseModel):
    message: str = Field(pattern=r"\S")


class Decided(BaseModel):
    decision: Literal["allow", "refuse"]
    id: str


def customer_named(name: str) -> Customer:
    if name not in ORDERS:
        raise HTTPException(404, "No such customer.")
    return Customer(name, ORDERS[name])


async def logged_in(x_customer: Annotated[str, Header()]) -> Customer:
    return customer_named(x_customer)


async def lines(customer: Customer, model: str | None, **turn: Any) -> AsyncIterator[str]:
    """The customer is sent the answer, and not the ledger, which holds withheld text too."""
    own = {"thread": customer.name, "bank": f"customer:{customer.name}", "context": customer}
    try:
        async with aclosing(agent.astream(**own, **turn, model=model)) as items:
            async for item in items:
                if item["type"] == "result":
                    result = item["result"]
                    item = {"type": "done", "reply": result.reply, "waits": bool(result.approval)}
                if item["type"] in ("text", "text_reset", "done"):
                    yield json.dumps(item) + "\n"
    except MemoryBanditError as error:
        logging.warning("The turn of %s failed: %s", customer.name, error)  # not for customers
        busy = isinstance(error, ThreadBusyError)
        message = "Please wait for the last answer." if busy else "Sorry, that did not work."
        yield json.dumps({"type": "error", "message": message}) + "\n"


def make_app(model: str | None, staff_key: str) -> FastAPI:
    app = FastAPI()
    Bank("handbook").import_from(HANDBOOK, sync=True)

    async def staff(x_staff_key: Annotated[str, Header()] = "") -> None:
        if not secrets.compare_digest(x_staff_key.encode(), staff_key.encode()):
            raise HTTPException(403, "Only staff decide on refunds.")

    @app.post("/chat")
    async def chat(said: Said, customer: Annotated[Customer, Depends(logged_in)]) -> Any:
        return StreamingResponse(lines(customer, model, message=said.message))

    @app.get("/approvals/{name}", dependencies=[Depends(staff)])
    def waiting(name: str) -> Any:
        try:
            return agent.result(customer_named(name).name).approval
        except InputError:  # no thread yet
            return None

    @app.post("/approvals/{name}", dependencies=[Depends(staff)])
    async def decide(name: str, decided: Decided) -> Any:
        return StreamingResponse(lines(customer_named(name), model, decision=decided.model_dump()))

    @app.delete("/me")
    def forget_me(customer: Annotated[Customer, Depends(logged_in)]) -> Any:
        try:
            return {"threads": Bank(f"customer:{customer.name}").drop(threads=True)}
        except MemoryBanditError as error:  # such as a turn that is still running
            raise HTTPException(409, str(error)) from None

    return app


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model")
    parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args()
    if not (staff_key := os.environ.get("STAFF_KEY")):
        print(f"For this run: KEY={(staff_key := secrets.token_urlsafe(16))}", flush=True)
    uvicorn.run(make_app(options.model, staff_key), host="127.0.0.1", port=options.port)


if __name__ == "__main__":
    main()
