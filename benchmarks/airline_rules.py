"""Replays GPT-4o's recorded airline conversations under rules written from their policy.

A replay ends at its first stopped call, since the recording cannot react to it. So a stopped call
is not yet a solved task. Left out are the parts of the policy that need judgment (whether the
customer confirmed, or why they cancel) or facts that no tool gives (whether a flight was
cancelled). DATA is as for `airline.py`.
"""

import argparse
import json
import tempfile
from collections import Counter, deque
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.airline import Json, Recording, airline_agent, as_messages
from memory_bandit import View

NOW = datetime(2024, 5, 15, 15)
CABINS = ["basic_economy", "economy", "business"]
FREE_BAGS = {"regular": [0, 1, 2], "silver": [1, 2, 3], "gold": [2, 3, 3]}
MOST_PAYMENTS = {"certificate": 1, "credit_card": 1, "gift_card": 3}


def reservation(number: str, view: View) -> Json:
    """As last seen: every tool that takes a reservation answers with all of it."""
    latest = next(c for c in reversed(view.calls) if c.args.get("reservation_id") == number)
    return dict(json.loads(latest.result))


def profile(user_id: str, view: View) -> Json:
    looks = (call for call in reversed(view.calls) if call.name == "get_user_details")
    return dict(json.loads(next(c for c in looks if c.args["user_id"] == user_id).result))


def bookable(args: Json, view: View) -> str | None:
    user, passengers = profile(args["user_id"], view), len(args["passengers"])
    methods = [method["payment_id"] for method in args["payment_methods"]]
    if passengers > 5:
        return "A reservation has at most five passengers."
    if unknown := set(methods) - user["payment_methods"].keys():
        return f"{min(unknown)} is not in the user's profile."
    for kind, count in Counter(method.rpartition("_")[0] for method in methods).items():
        if count > MOST_PAYMENTS[kind]:
            return f"A reservation takes at most {MOST_PAYMENTS[kind]} of {kind}."
    free = FREE_BAGS[user["membership"]][CABINS.index(args["cabin"])] * passengers
    if args["nonfree_baggages"] != max(args["total_baggages"] - free, 0):
        return f"{free} bags are free, and the rest are paid."
    return None


def changeable(args: Json, view: View) -> str | None:
    def flights(of: Json) -> set[tuple[str, str]]:
        return {(flight["flight_number"], flight["date"]) for flight in of["flights"]}

    booked = reservation(args["reservation_id"], view)
    if booked["cabin"] == "basic_economy" and flights(booked) != flights(args):
        return "Basic economy flights cannot be changed."
    if args["payment_id"].startswith("certificate"):
        return "A change is paid with a gift card or a credit card."
    return None


def keeps_bags(args: Json, view: View) -> str | None:
    fewer = args["total_baggages"] < reservation(args["reservation_id"], view)["total_baggages"]
    return "Bags cannot be removed." if fewer else None


def keeps_passenger_count(args: Json, view: View) -> str | None:
    same = len(args["passengers"]) == len(reservation(args["reservation_id"], view)["passengers"])
    return None if same else "The number of passengers cannot change."


def cancellable(args: Json, view: View) -> str | None:
    booked = reservation(args["reservation_id"], view)
    if any(flight["date"] < f"{NOW:%Y-%m-%d}" for flight in booked["flights"]):
        return "Part of the trip has been flown."
    recent = NOW - datetime.fromisoformat(booked["created_at"]) <= timedelta(hours=24)
    if recent or booked["cabin"] == "business" or booked["insurance"] == "yes":
        return None
    return "After 24 hours, an economy trip without insurance cannot be cancelled."


def compensable(args: Json, view: View) -> str | None:
    member = profile(args["user_id"], view)["membership"] != "regular"
    seen = [json.loads(c.result) for c in view.calls if c.name == "get_reservation_details"]
    covered = [r for r in seen if member or r["insurance"] == "yes" or r["cabin"] == "business"]
    if not covered:
        return "A regular member in economy without insurance gets no certificate."
    changes = ("update_reservation_flights", "cancel_reservation")
    rates = [100, 50] if any(call.name in changes for call in view.calls) else [100]
    if all(args["amount"] != rate * len(r["passengers"]) for r in covered for rate in rates):
        return "It is $100 a passenger for a cancellation, or $50 for a delay once rebooked."
    return None


USER = {"after": "get_user_details", "same": "user_id"}
TRIP = {"after": "get_reservation_details", "same": "reservation_id"}
REQUIRES = {
    "book_reservation": USER | {"check": bookable},
    "update_reservation_flights": TRIP | {"check": changeable},
    "update_reservation_baggages": TRIP | {"check": keeps_bags},
    "update_reservation_passengers": TRIP | {"check": keeps_passenger_count},
    "cancel_reservation": TRIP | {"check": cancellable},
    "send_certificate": [USER | {"check": compensable}, {"after": "get_reservation_details"}],
}


def first_stop(messages: list[Json], data: Path, db: Path) -> Json | None:
    """The `rule` event, with the result that the recorded call had."""
    said, stops = as_messages(messages), []
    agent = airline_agent(said, data, requires=REQUIRES)
    model = Recording(replies=deque(one for one in said if one.type == "ai"))
    results = deque(one.text for one in said if one.type == "tool")

    def watch(event: Json) -> None:
        if event["type"] == "rule":
            stops.append(event | {"recorded": results[0]})
            model.replies.clear()
        elif event["type"] == "tool":
            results.popleft()

    thread = None
    for message in (one.text for one in said if one.type == "human"):
        if model.replies:
            thread = agent.run(message, thread=thread, model=model, db=db, on_event=watch).thread
    return stops[0] if stops else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    lines = (data / "conversations.jsonl").read_text("utf-8").splitlines()
    counts, stopped, took_effect = Counter[str](), Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for one in map(json.loads, lines):
            kind = "successful" if one["success"] else "failed"
            counts[kind] += 1
            if stop := first_stop(one["messages"], data, Path(folder, "mbw.db")):
                stopped[kind] += 1
                took_effect[kind] += not stop["recorded"].startswith("Error")
                print(f"{kind}, task {one['task']}, trial {one['trial']}: {stop['name']}")
                print(f"  {' '.join(stop['reasons'])} Recorded: {stop['recorded'][:60]}")
    for kind, count in counts.items():
        print(
            f"A call is stopped in {stopped[kind]} of {count} {kind} conversations; "
            f"the airline's own tool had accepted it in {took_effect[kind]}."
        )
    print("A stopped call is not yet a solved task.")


if __name__ == "__main__":
    main()
