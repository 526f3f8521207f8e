"""A shop's support desk: `python examples/support/app.py --model openai:NAME`.

It needs the `webapp` and `cel` extras, and listens on 127.0.0.1. To stay short it believes the
`X-Customer` header; a real service takes the customer from its own login.
"""

import argparse
import json
import logging
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException
from fastapi.responses import StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from memory_bandit import Bank, InputError, MemoryBanditError, ThreadBusyError, load_agent

HERE = Path(__file__).parent
CUSTOMERS = ("kim", "lee")
# Only these events are for the customer. The others hold results, notes and withheld answers.
SPEAKERS = {"turn_start": "customer", "held": "customer", "reply": "desk", "notice": "desk"}

agent = load_agent(HERE / "agent.yaml")


class Said(BaseModel):
    message: str = Field(pattern=r"\S")


class Decided(BaseModel):
    decision: Literal["allow", "refuse"]
    id: str  # of the question or the approval, so that a stale button decides nothing else
    reason: str = ""


def known(name: str) -> str:
    if name not in CUSTOMERS:
        raise HTTPException(404, "No such customer.")
    return name


async def logged_in(x_customer: Annotated[str, Header()]) -> str:
    return known(x_customer)


Customer = Annotated[str, Depends(logged_in)]


def conversation(customer: str) -> dict[str, Any]:
    try:
        events: list[Any] = agent.ledger(customer)
    except InputError:  # no thread yet
        return {"said": [], "confirmation": None}
    result = agent.result(customer)
    said = [
        {"by": SPEAKERS[one["type"]], "text": one.get("message") or one["text"]}
        for one in events
        if one["type"] in SPEAKERS
    ]
    if result.status in ("stopped", "failed") and result.notice != (said and said[-1]["text"]):
        said.append({"by": "desk", "text": result.notice})
    return {"said": said, "confirmation": result.confirmation}


async def lines(customer: str, model: str | None, **turn: Any) -> AsyncIterator[str]:
    """Run the customer's thread, and yield the answer as it is written."""
    own: Any = {"thread": customer, "bank": f"customer:{customer}", "context": customer}
    try:
        async with aclosing(agent.astream(**own, **turn, model=model)) as items:
            async for item in items:
                if item["type"] in ("text", "text_reset"):
                    yield json.dumps(item) + "\n"
    except MemoryBanditError as error:
        logging.warning("The turn of %s failed: %s", customer, error)  # not for customers
        busy = isinstance(error, ThreadBusyError)
        message = "Please wait for the last answer." if busy else "Sorry, that did not work."
        yield json.dumps({"type": "error", "message": message}) + "\n"


def make_app(model: str | None, staff_key: str) -> FastAPI:
    app = FastAPI()

    async def staff(x_staff_key: Annotated[str, Header()] = "") -> None:
        if not secrets.compare_digest(x_staff_key.encode(), staff_key.encode()):
            raise HTTPException(403, "That is not the staff key.")

    @app.get("/chat")
    def read(customer: Customer) -> Any:
        return conversation(customer)

    @app.post("/chat")
    async def write(said: Said, customer: Customer) -> Any:
        return StreamingResponse(lines(customer, model, message=said.message))

    @app.post("/confirm")
    def confirm(decided: Decided, customer: Customer) -> Any:
        # A customer answers only their own question, and never decides what waits for staff.
        if decided.id != (conversation(customer)["confirmation"] or {}).get("id"):
            raise HTTPException(409, "That question is no longer open.")
        return StreamingResponse(lines(customer, model, decision=decided.model_dump()))

    @app.get("/attention", dependencies=[Depends(staff)])
    def attention() -> Any:
        return [
            {"customer": one.thread, "approval": one.approval, "why": one.notice or one.reply}
            for one in agent.threads(attention=True)
        ]

    @app.post("/approvals/{name}", dependencies=[Depends(staff)])
    async def decide(name: str, decided: Decided) -> Any:
        return StreamingResponse(lines(known(name), model, decision=decided.model_dump()))

    @app.delete("/me")
    def forget_me(customer: Customer) -> Any:
        try:
            return {"threads": Bank(f"customer:{customer}").drop(threads=True)}
        except MemoryBanditError as error:  # such as a turn that is still running
            raise HTTPException(409, str(error)) from None

    app.mount("/", StaticFiles(directory=HERE / "pages", html=True))
    return app


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model")
    parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args()
    if not (staff_key := os.environ.get("STAFF_KEY")):
        print(f"The staff key for this run: {(staff_key := secrets.token_urlsafe(16))}", flush=True)
    uvicorn.run(make_app(options.model, staff_key), host="127.0.0.1", port=options.port)


if __name__ == "__main__":
    main()
