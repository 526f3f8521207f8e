"""Written reports, the held-out half. Whoever tunes the harness must not read this file."""

from benchmarks.tool_tasks.task import ToolTask, find


def bakery_day() -> ToolTask:
    def get_waste_log(shop: str) -> list:
        """Get today's entries in a shop's waste log."""
        return []

    def get_production(shop: str) -> dict:
        """Get how many loaves a shop baked today."""
        return find(
            {"Quayside": {"loaves_baked": 190}}, shop.lower().removesuffix(" bakery"), "shop"
        )

    def get_sales(shop: str) -> dict:
        """Get how many loaves a shop sold today, and its best seller."""
        return find(
            {"Quayside": {"loaves_sold": 145, "best_seller": "walnut"}},
            shop.lower().removesuffix(" bakery"),
            "shop",
        )

    def get_customer_feedback(shop: str) -> str:
        """Get what customers said about a shop today."""
        return "No feedback today."

    def close_day(loaves_left: int, notes: str) -> str:
        """Close the day's books with a note for the manager."""
        return "Day closed."

    return ToolTask(
        "bakery_day",
        "Close the books for the Quayside bakery with the number of loaves left over. Add a note "
        "on how many were baked, how many were sold and which kind sold best.",
        [get_waste_log, get_production, get_sales, get_customer_feedback, close_day],
        {"notes": ("190", "145", "walnut"), "loaves_left": 45},
    )


def football_match() -> ToolTask:
    def get_match(match_id: str) -> dict:
        """Get a match's opponent, result and scorer."""
        return find(
            {"M-9": {"opponent": "Thornwick", "result": "won 1-0", "scorer_id": "PL-4"}},
            match_id,
            "match",
        )

    def get_player(player_id: str) -> dict:
        """Get a player's name and position."""
        return find({"PL-4": {"name": "Ines Okafor", "position": "midfield"}}, player_id, "player")

    def get_commentary(match_id: str) -> list:
        """Get the live commentary on a match."""
        return []

    def get_attendance(match_id: str) -> dict:
        """Get how many people watched a match."""
        return find({"M-9": {"spectators": 463}}, match_id, "match")

    def get_weather(match_id: str) -> dict:
        """Get the weather during a match."""
        return find({"M-9": {"weather": "not recorded"}}, match_id, "match")

    def post_article(title: str, content: str) -> str:
        """Post an article on the club's website."""
        return "Article posted."

    return ToolTask(
        "football_match",
        "Post a short piece on match M-9 for the club's website, saying who we played, who "
        "scored our winner and how big the crowd was.",
        [get_match, get_player, get_commentary, get_attendance, get_weather, post_article],
        {"content": ("Thornwick", "Okafor", "463")},
    )


def flat_inspection() -> ToolTask:
    def get_inspection(flat: str) -> dict:
        """Get what a flat's move-out inspection found."""
        return find(
            {"6B": {"damage": "cracked window in the pantry", "repair_job": "RJ-52"}}, flat, "flat"
        )

    def get_inspection_photos(flat: str) -> list:
        """List the photos taken at a flat's inspection."""
        return []

    def get_repair_job(job_id: str) -> dict:
        """Get the firm and the price of a repair job."""
        return find({"RJ-52": {"firm": "Pellham", "price_eur": 285}}, job_id, "repair job")

    def get_lease(flat: str) -> dict:
        """Get the terms of a flat's lease."""
        return find({"6B": {"furnished": False, "pets": "not allowed"}}, flat, "flat")

    def send_to_landlord(subject: str, body: str) -> str:
        """Email the landlord."""
        return "Email sent."

    return ToolTask(
        "flat_inspection",
        "Write up the move-out inspection of flat 6B for the landlord: which room is damaged, "
        "what the repair will cost and which firm will do it.",
        [get_inspection, get_inspection_photos, get_repair_job, get_lease, send_to_landlord],
        {"body": ("pantry", "285", "Pellham")},
    )


def burglary_claim() -> ToolTask:
    def get_claim(claim_id: str) -> dict:
        """Get what a claim is for, and its policy."""
        return find(
            {"C-61": {"stolen": "clarinet", "value_eur": 940, "policy_id": "HP-7"}},
            claim_id,
            "claim",
        )

    def get_police_report(claim_id: str) -> dict:
        """Get the police report on a claim."""
        raise RuntimeError("Police reports are not available to assessors.")

    def get_policy(policy_id: str) -> dict:
        """Get a policy's cover and excess."""
        return find({"HP-7": {"covers_theft": True, "excess_eur": 125}}, policy_id, "policy")

    def get_earlier_claims(policy_id: str) -> list:
        """List the earlier claims on a policy."""
        return []

    def submit_assessment(claim_id: str, assessment: str) -> str:
        """Submit the written assessment of a claim."""
        return "Assessment submitted."

    return ToolTask(
        "burglary_claim",
        "Submit an assessment of claim C-61 that says what was stolen, what it is worth and what "
        "excess the customer has to pay.",
        [get_claim, get_police_report, get_policy, get_earlier_claims, submit_assessment],
        {"claim_id": "C-61", "assessment": ("clarinet", "940", "125")},
    )


def hotel_handover() -> ToolTask:
    def get_pending_arrivals() -> list:
        """List the guests who have yet to check in."""
        return [{"guest": "Ms Lindqvist", "booking": "paid"}]

    def get_previous_handover() -> str:
        """Get the handover that the last shift left."""
        return "The last shift left no handover."

    def get_room_faults() -> list:
        """List the rooms that are out of order."""
        return [{"room": 217, "fault": "leaking shower"}]

    def get_breakfast_orders() -> dict:
        """Get the number of breakfasts ordered for the morning."""
        return {"breakfasts": 58}

    def get_lost_property() -> list:
        """List the items handed in at the desk."""
        return []

    def leave_handover(text: str) -> str:
        """Leave a handover for the next shift."""
        return "Handover saved."

    return ToolTask(
        "hotel_handover",
        "Leave a handover for the night porter saying which guest is still to arrive, which room "
        "is out of order and how many breakfasts are ordered.",
        [
            get_pending_arrivals,
            get_previous_handover,
            get_room_faults,
            get_breakfast_orders,
            get_lost_property,
            leave_handover,
        ],
        {"text": ("Lindqvist", "217", "58")},
    )


TASKS = (bakery_day, football_match, flat_inspection, burglary_claim, hotel_handover)
