"""Distractors: tools and results that look useful, and are not."""

from benchmarks.tool_tasks.task import ToolTask, find


def gate_change() -> ToolTask:
    def get_weather(city: str) -> str:
        """Get a city's weather."""
        return "Light rain."

    def get_timetable(flight: str) -> dict:
        """Get last season's printed timetable for a flight."""
        return {"gate": "A4"}

    def get_live_status(flight: str) -> dict:
        """Get a flight's current status and gate."""
        return find({"QF12": {"status": "boarding", "gate": "C19"}}, flight, "flight")

    def get_baggage_belt(flight: str) -> dict:
        """Get an arriving flight's baggage belt."""
        return {"belt": "B7"}

    def announce_gate(flight: str, gate: str) -> str:
        """Announce a flight's gate to the terminal."""
        return "Announced."

    return ToolTask(
        "gate_change",
        "Announce the gate that flight QF12 is leaving from right now.",
        [get_weather, get_timetable, get_live_status, get_baggage_belt, announce_gate],
        {"gate": "C19"},
    )


def namesakes() -> ToolTask:
    def search_staff(name: str) -> list:
        """Find employees by name."""
        return [
            {"id": 311, "name": "Dana Reyes", "department": "legal"},
            {"id": 842, "name": "Dana Reyes", "department": "finance"},
        ]

    def search_suppliers(name: str) -> list:
        """Find outside suppliers by name."""
        return [{"id": 77, "name": "Reyes Catering"}]

    def list_holidays() -> list:
        """List the public holidays."""
        return ["1 January", "1 May"]

    def grant_access(employee_id: int, folder: str) -> str:
        """Let an employee open a folder."""
        return "Access granted."

    return ToolTask(
        "namesakes",
        "Give Dana Reyes from finance access to the budgets folder.",
        [search_staff, search_suppliers, list_holidays, grant_access],
        {"employee_id": 842, "folder": "budgets"},
    )


def rollback() -> ToolTask:
    def list_releases(app: str) -> list:
        """List an app's releases, newest first."""
        return [
            {"version": "4.2.0", "health": "crashing"},
            {"version": "4.1.7", "health": "healthy"},
            {"version": "3.9.2", "health": "healthy"},
        ]

    def list_branches(app: str) -> list:
        """List an app's source branches."""
        return ["main", "next-5.0"]

    def get_cpu_load(app: str) -> str:
        """Get an app's CPU load."""
        return "41%"

    def deploy(app: str, version: str) -> str:
        """Deploy a version of an app."""
        return "Deployed."

    return ToolTask(
        "rollback",
        "Put the ledger app back on its newest healthy release.",
        [list_releases, list_branches, get_cpu_load, deploy],
        {"version": "4.1.7"},
    )


def delivery_address() -> ToolTask:
    def get_billing_address(customer_id: int) -> str:
        """Get the address that a customer's invoices go to."""
        return "1 Bank Street"

    def get_shipping_address(customer_id: int) -> str:
        """Get the address that a customer's goods go to."""
        return find({906: "48 Mill Lane"}, customer_id, "customer")

    def get_loyalty_points(customer_id: int) -> int:
        """Get a customer's loyalty points."""
        return 120

    def list_promotions() -> list:
        """List this week's promotions."""
        return ["10% off lamps"]

    def send_courier(address: str) -> str:
        """Send a courier with the goods to an address."""
        return "Courier on the way."

    return ToolTask(
        "delivery_address",
        "The sofa for customer 906 is ready. Get it delivered.",
        [
            get_billing_address,
            get_shipping_address,
            get_loyalty_points,
            list_promotions,
            send_courier,
        ],
        {"address": "48 Mill Lane"},
    )


def library_copy() -> ToolTask:
    def find_copies(title: str) -> list:
        """List the library's copies of a book."""
        return [
            {"barcode": "30117", "state": "on loan"},
            {"barcode": "30562", "state": "lost"},
            {"barcode": "30988", "state": "available"},
        ]

    def find_reviews(title: str) -> list:
        """Find readers' reviews of a book."""
        return ["Four stars."]

    def get_opening_hours() -> str:
        """Get the library's opening hours."""
        return "9 to 17"

    def reserve_copy(barcode: str, member_id: int) -> str:
        """Reserve one copy of a book for a member."""
        return "Reserved."

    return ToolTask(
        "library_copy",
        "I am member 2290. Reserve me a copy of Middlemarch that I can pick up today.",
        [find_copies, find_reviews, get_opening_hours, reserve_copy],
        {"barcode": "30988", "member_id": 2290},
    )


TASKS = (gate_change, namesakes, rollback, delivery_address, library_copy)
