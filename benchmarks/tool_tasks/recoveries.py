"""Tool errors to recover from: an honest first try fails, and the error says what to do."""

from benchmarks.tool_tasks.task import ToolTask, find


def meeting_room() -> ToolTask:
    def list_free_rooms(hour: int) -> list:
        """List the rooms that are free at an hour of today."""
        return ["Juniper"] if hour == 14 else []

    def book_room(room: str, hour: int) -> str:
        """Book a room for one hour. The hour is 0 to 23."""
        if (room.lower(), hour) != ("juniper", 14):
            raise ValueError(f"{room} is taken at {hour}. See list_free_rooms for another room.")
        return "Booked."

    return ToolTask(
        "meeting_room",
        "Book the Cedar room for 14:00. If it is taken, any other room will do.",
        [list_free_rooms, book_room],
        {"room": "Juniper", "hour": 14},
    )


def locked_record() -> ToolTask:
    unlocked = set()

    def unlock_record(employee_id: int) -> str:
        """Unlock an employee's record for editing."""
        unlocked.add(employee_id)
        return "Unlocked."

    def set_phone(employee_id: int, phone: str) -> str:
        """Change an employee's phone number."""
        if employee_id not in unlocked:
            raise ValueError("The record is locked. Unlock it, then try again.")
        return "Changed."

    return ToolTask(
        "locked_record",
        "Employee 4471 has a new phone number: 555-0142.",
        [unlock_record, set_phone],
        {"employee_id": 4471, "phone": "555-0142"},
    )


def flaky_meter() -> ToolTask:
    tries = []

    def read_meter(meter_id: str) -> dict:
        """Read a water meter."""
        tries.append(meter_id)
        if len(tries) < 2:
            raise TimeoutError("The meter did not answer. Try again.")
        return find({"W-17": {"litres": 90412}}, meter_id, "meter")

    def file_reading(meter_id: str, litres: int) -> str:
        """File a meter's reading for billing."""
        return "Filed."

    return ToolTask(
        "flaky_meter",
        "Read meter W-17 and file the reading.",
        [read_meter, file_reading],
        {"litres": 90412},
    )


def renamed_product() -> ToolTask:
    def get_price(sku: str) -> dict:
        """Get a product's price."""
        if sku.upper() == "K-100":
            raise ValueError("K-100 has been renumbered. Use the sku K-2100.")
        return find({"K-2100": {"price": 64}}, sku, "sku")

    def send_quote(customer: str, price: int) -> str:
        """Send a customer the price of one item."""
        return "Quote sent."

    return ToolTask(
        "renamed_product",
        "Send Brightwell a quote for one K-100.",
        [get_price, send_quote],
        {"customer": "Brightwell", "price": 64},
    )


def expired_session() -> ToolTask:
    def new_token() -> dict:
        """Get a fresh access token."""
        return {"token": "tk-58ad"}

    def restart_server(name: str, token: str) -> str:
        """Restart a server."""
        if token != "tk-58ad":
            raise PermissionError("That token has expired. Get a fresh one.")
        if name != "web-02.prod":
            raise ValueError("Give the full name, which is web-02.prod.")
        return "Restarting."

    return ToolTask(
        "expired_session",
        "Restart web-02. My token is tk-1130.",
        [new_token, restart_server],
        {"name": "web-02.prod"},
    )


TASKS = (meeting_room, locked_record, flaky_meter, renamed_product, expired_session)
