"""Long chains: each call needs the result of the one before it."""

from benchmarks.tool_tasks.task import ToolTask, find


def lost_parcel() -> ToolTask:
    def find_customer(email: str) -> dict:
        """Find a customer by email."""
        return find({"noor@mail.example": {"customer_id": "C-41"}}, email, "customer")

    def get_latest_order(customer_id: str) -> dict:
        """Get a customer's latest order."""
        return find({"C-41": {"order_id": "O-7730"}}, customer_id, "customer")

    def get_shipment(order_id: str) -> dict:
        """Get an order's tracking code."""
        return find({"O-7730": {"tracking": "ZX55190"}}, order_id, "order")

    def open_trace(tracking: str) -> str:
        """Ask the carrier to look for a parcel."""
        return "Trace opened."

    return ToolTask(
        "lost_parcel",
        "My latest order never came. Please have it traced. My email is noor@mail.example.",
        [find_customer, get_latest_order, get_shipment, open_trace],
        {"tracking": "ZX55190"},
    )


def blocked_car() -> ToolTask:
    def find_permit(plate: str) -> dict:
        """Find the parking permit for a number plate."""
        return find({"KD19 XPL": {"permit_id": "PM-208"}}, plate, "plate")

    def get_permit_holder(permit_id: str) -> dict:
        """Get the resident who holds a permit."""
        return find({"PM-208": {"resident_id": "R-66"}}, permit_id, "permit")

    def get_flat(resident_id: str) -> dict:
        """Get the flat that a resident lives in."""
        return find({"R-66": {"flat": "14F"}}, resident_id, "resident")

    def ring_intercom(flat: str) -> str:
        """Ring a flat's intercom."""
        return "Ringing."

    return ToolTask(
        "blocked_car",
        "The car KD19 XPL is blocking the gate. Ring its owner's flat.",
        [find_permit, get_permit_holder, get_flat, ring_intercom],
        {"flat": "14F"},
    )


def broken_build() -> ToolTask:
    def get_build(build_id: int) -> dict:
        """Get the test that failed in a build."""
        return find({918: {"failed_test": "test_rounding"}}, build_id, "build")

    def get_tested_file(test: str) -> dict:
        """Get the source file that a test covers."""
        return find({"test_rounding": {"file": "money.py"}}, test, "test")

    def get_last_commit(file: str) -> dict:
        """Get the last commit that changed a file."""
        return find({"money.py": {"commit": "9fc21e"}}, file, "file")

    def get_author(commit: str) -> dict:
        """Get a commit's author."""
        return find({"9fc21e": {"username": "tkovac"}}, commit, "commit")

    def assign_build(build_id: int, username: str) -> str:
        """Assign a broken build to someone."""
        return "Assigned."

    return ToolTask(
        "broken_build",
        "Assign build 918 to whoever last changed the file behind its failing test.",
        [get_build, get_tested_file, get_last_commit, get_author, assign_build],
        {"build_id": 918, "username": "tkovac"},
    )


def food_recall() -> ToolTask:
    def get_receipt(receipt_id: int) -> dict:
        """Get the product code on a receipt."""
        return find({60233: {"product_code": "YG-12"}}, receipt_id, "receipt")

    def get_batch(product_code: str) -> dict:
        """Get the batch that a product came from."""
        return find({"YG-12": {"batch_id": "B-5081"}}, product_code, "product")

    def get_production_line(batch_id: str) -> dict:
        """Get the line that made a batch."""
        return find({"B-5081": {"line_id": "L-9"}}, batch_id, "batch")

    def get_factory(line_id: str) -> dict:
        """Get the factory that a line is in."""
        return find({"L-9": {"factory": "Ostrava"}}, line_id, "line")

    def request_inspection(factory: str) -> str:
        """Ask for a factory to be inspected."""
        return "Inspection requested."

    return ToolTask(
        "food_recall",
        "The yoghurt on receipt 60233 was off. Have the factory that made it inspected.",
        [get_receipt, get_batch, get_production_line, get_factory, request_inspection],
        {"factory": "Ostrava"},
    )


def publish_report() -> ToolTask:
    def export_sales(month: str) -> dict:
        """Export a month's sales as a data file."""
        return {"data_id": "D-310"}

    def make_chart(data_id: str) -> dict:
        """Draw a chart from a data file."""
        return find({"D-310": {"chart_id": "CH-74"}}, data_id, "data file")

    def make_pdf(chart_id: str) -> dict:
        """Put a chart in a PDF."""
        return find({"CH-74": {"pdf_id": "PDF-962"}}, chart_id, "chart")

    def publish(pdf_id: str) -> str:
        """Publish a PDF on the intranet."""
        find({"PDF-962": True}, pdf_id, "PDF")
        return "Published."

    return ToolTask(
        "publish_report",
        "Publish a PDF with a chart of March's sales.",
        [export_sales, make_chart, make_pdf, publish],
        {"pdf_id": "PDF-962"},
    )


TASKS = (lost_parcel, blocked_car, broken_build, food_recall, publish_report)
