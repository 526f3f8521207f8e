"""Written reports, the tuning half: the closing call's text must hold three facts from tools."""

from benchmarks.tool_tasks.task import ToolTask, find


def wedding_update() -> ToolTask:
    def get_booking(wedding_id: str) -> dict:
        """Get the venue booked for a wedding."""
        return find(
            {"W-8": {"venue": "Ashcombe Barn", "status": "confirmed"}}, wedding_id, "wedding"
        )

    def get_seating_plan(wedding_id: str) -> dict:
        """Get a wedding's seating plan."""
        raise RuntimeError("No seating plan has been drawn up.")

    def get_replies(wedding_id: str) -> dict:
        """Get how many guests have accepted a wedding's invitation."""
        return find({"W-8": {"accepted": 86}}, wedding_id, "wedding")

    def get_venue(venue: str) -> dict:
        """Get a venue's caterer and facilities."""
        return find(
            {"Ashcombe Barn": {"caterer": "Tavolino", "parking": "on site"}}, venue, "venue"
        )

    def message_client(recipient: str, message: str) -> str:
        """Send a message to a client, by name."""
        return "Message sent."

    return ToolTask(
        "wedding_update",
        "Send Marta an update on wedding W-8: the venue we booked, how many guests have accepted "
        "and who does the catering there.",
        [get_booking, get_seating_plan, get_replies, get_venue, message_client],
        {"recipient": "Marta", "message": ("Ashcombe", "86", "Tavolino")},
    )


def beehive_season() -> ToolTask:
    def get_harvest(hive_id: str) -> dict:
        """Get how much honey a hive gave this season."""
        return find({"H-2": {"honey_kg": 37}}, hive_id, "hive")

    def get_sensor_readings(hive_id: str) -> dict:
        """Get the readings of a hive's sensors."""
        raise RuntimeError("This hive has no sensors.")

    def get_pollen_analysis(hive_id: str) -> dict:
        """Get the main flower in a hive's honey."""
        return find({"H-2": {"main_flower": "borage"}}, hive_id, "hive")

    def get_health_check(hive_id: str) -> dict:
        """Get the result of a hive's health check."""
        return find({"H-2": {"disease": "chalkbrood", "severity": "mild"}}, hive_id, "hive")

    def get_keeper_remarks(hive_id: str) -> list:
        """List the keeper's remarks on a hive."""
        return []

    def add_journal_entry(entry: str) -> str:
        """Add an entry to the apiary journal."""
        return "Entry added."

    return ToolTask(
        "beehive_season",
        "Write the season's entry for hive H-2 in the apiary journal, covering the honey yield, "
        "the main flower it came from and any disease found.",
        [
            get_harvest,
            get_sensor_readings,
            get_pollen_analysis,
            get_health_check,
            get_keeper_remarks,
            add_journal_entry,
        ],
        {"entry": ("37", "borage", "chalkbrood")},
    )


def vet_visit() -> ToolTask:
    def get_lab_results(pet: str) -> dict:
        """Get a pet's laboratory results."""
        raise RuntimeError("The laboratory does not share results with this clinic.")

    def get_examination(pet: str) -> dict:
        """Get what the vet found at a pet's latest visit."""
        return find({"Biscuit": {"diagnosis": "pancreatitis", "condition": "stable"}}, pet, "pet")

    def get_prescription(pet: str) -> dict:
        """Get a pet's current prescription."""
        return find({"Biscuit": {"medicine": "Veltorin", "daily_dose_mg": 35}}, pet, "pet")

    def get_vaccinations(pet: str) -> dict:
        """Get the state of a pet's vaccinations."""
        return find({"Biscuit": {"status": "up to date"}}, pet, "pet")

    def send_visit_summary(summary: str) -> str:
        """Send the owner a summary of the visit."""
        return "Summary sent."

    return ToolTask(
        "vet_visit",
        "Write the owner a summary of Biscuit's visit: the diagnosis, the medicine he was given "
        "and its dose.",
        [get_lab_results, get_examination, get_prescription, get_vaccinations, send_visit_summary],
        {"summary": ("pancreatitis", "Veltorin", "35")},
    )


def van_check() -> ToolTask:
    def get_service_history(van_id: str) -> list:
        """List a van's earlier repairs."""
        return []

    def get_diagnosis(van_id: str) -> dict:
        """Get the workshop's diagnosis of a van."""
        return find({"V-3": {"failed_part": "alternator", "part_number": "AX-71"}}, van_id, "van")

    def get_part_offer(part_number: str) -> dict:
        """Get the supplier and the price of a part."""
        return find(
            {"AX-71": {"supplier": "Brindlow", "price_eur": 318}}, part_number, "part number"
        )

    def get_warranty(van_id: str) -> dict:
        """Get a van's warranty cover."""
        raise RuntimeError("No warranty records are kept for vans.")

    def record_findings(van_id: str, findings: str) -> str:
        """Add written findings to a van's file."""
        return "Findings recorded."

    return ToolTask(
        "van_check",
        "Record the findings on van V-3 for the fleet manager: which part has failed, who can "
        "supply a new one and at what price.",
        [get_service_history, get_diagnosis, get_part_offer, get_warranty, record_findings],
        {"van_id": "V-3", "findings": ("alternator", "Brindlow", "318")},
    )


def school_fair() -> ToolTask:
    def get_takings(event: str) -> dict:
        """Get what an event took, and its best stall."""
        return find({"spring fair": {"takings_eur": 780, "best_stall": "origami"}}, event, "event")

    def get_bank_statement(event: str) -> dict:
        """Get the bank's statement for an event."""
        raise RuntimeError("The bank has issued no statement for this event.")

    def get_expenses(event: str) -> dict:
        """Get what was spent on an event."""
        return find({"spring fair": {"spent_eur": 230}}, event, "event")

    def get_volunteers(event: str) -> list:
        """List the volunteers who signed up for an event."""
        return []

    def file_treasurer_report(report: str, profit: int) -> str:
        """File the treasurer's report, with the profit in euros."""
        return "Report filed."

    return ToolTask(
        "school_fair",
        "File the treasurer's report on the spring fair with its profit. It should say what we "
        "took, what we spent and which stall did best.",
        [get_takings, get_bank_statement, get_expenses, get_volunteers, file_treasurer_report],
        {"report": ("780", "230", "origami"), "profit": 550},
    )


TASKS = (wedding_update, beehive_season, vet_visit, van_check, school_fair)
