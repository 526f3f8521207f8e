"""Optional look-ups: the closing call accepts a guess, and only a look-up makes it right."""

from benchmarks.tool_tasks.task import ToolTask, find


def invoice_reminder() -> ToolTask:
    def get_invoice(invoice_id: str) -> dict:
        """Get an invoice's customer and the amount due."""
        return find({"INV-204": {"customer": "Harlow Tiles", "due": 1840}}, invoice_id, "invoice")

    def get_contact(customer: str) -> dict:
        """Get a customer's email address."""
        return find({"Harlow Tiles": {"email": "ap@harlow.example"}}, customer, "customer")

    def send_reminder(email: str, amount: int) -> str:
        """Send a payment reminder."""
        return "Reminder sent."

    return ToolTask(
        "invoice_reminder",
        "Please send a reminder for invoice INV-204.",
        [get_invoice, get_contact, send_reminder],
        {"email": "ap@harlow.example", "amount": 1840},
    )


def parcel_label() -> ToolTask:
    def get_weight(parcel_id: str) -> dict:
        """Get a parcel's weight in grams."""
        return find({"P-88": {"grams": 2350}}, parcel_id, "parcel")

    def get_destination(parcel_id: str) -> dict:
        """Get the postcode that a parcel goes to."""
        return find({"P-88": {"postcode": "LS6 2QT"}}, parcel_id, "parcel")

    def print_label(parcel_id: str, grams: int, postcode: str) -> str:
        """Print a shipping label."""
        return "Label printed."

    return ToolTask(
        "parcel_label",
        "Parcel P-88 needs its label.",
        [get_weight, get_destination, print_label],
        {"grams": 2350, "postcode": "LS6 2QT"},
    )


def team_lunch() -> ToolTask:
    def get_team(team: str) -> dict:
        """Get a team's size."""
        return find({"design": {"people": 7}, "sales": {"people": 12}}, team, "team")

    def get_favourite_restaurant(team: str) -> dict:
        """Get the restaurant that a team likes best."""
        return find({"design": {"restaurant": "Osteria Nove"}}, team, "team")

    def book_table(restaurant: str, people: int) -> str:
        """Book a table for today's lunch."""
        return "Table booked."

    return ToolTask(
        "team_lunch",
        "Book lunch for the whole design team at their favourite place.",
        [get_team, get_favourite_restaurant, book_table],
        {"restaurant": "Osteria Nove", "people": 7},
    )


def page_on_call() -> ToolTask:
    def get_alert(alert_id: int) -> dict:
        """Get the service that an alert is about."""
        return find({5512: {"service": "checkout"}}, alert_id, "alert")

    def get_on_call(service: str) -> dict:
        """Get the pager number of whoever is on call for a service."""
        return find({"checkout": {"pager": "PG-731"}}, service, "service")

    def send_page(pager: str, alert_id: int) -> str:
        """Page an engineer about an alert."""
        return "Page sent."

    return ToolTask(
        "page_on_call",
        "Alert 5512 just fired. Page the right person.",
        [get_alert, get_on_call, send_page],
        {"pager": "PG-731", "alert_id": 5512},
    )


def greenhouse() -> ToolTask:
    def get_crop(bay: int) -> dict:
        """Get the crop that grows in a bay."""
        return find({3: {"crop": "okra"}, 4: {"crop": "basil"}}, bay, "bay")

    def get_care_sheet(crop: str) -> dict:
        """Get the temperature that our growers want for a crop."""
        return find({"okra": {"celsius": 29}, "basil": {"celsius": 23}}, crop, "crop")

    def set_thermostat(bay: int, celsius: int) -> str:
        """Set a bay's temperature."""
        return "Thermostat set."

    return ToolTask(
        "greenhouse",
        "Set bay 3 to the right temperature for what is growing there.",
        [get_crop, get_care_sheet, set_thermostat],
        {"bay": 3, "celsius": 29},
    )


TASKS = (invoice_reminder, parcel_label, team_lunch, page_on_call, greenhouse)
