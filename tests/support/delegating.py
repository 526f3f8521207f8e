"""An agent file whose child's refund needs approval, and its scripted player for the stand-in."""

from tests.support.gemini_standin import Reply

_TOOLS = """
from pathlib import Path


def refund(yen: int) -> str:
    with Path(__file__).with_name("refunds.txt").open("a") as file:
        file.write(f"{yen}\\n")
    return f"Refunded {yen} yen."
"""


def write_desk(folder):
    folder.mkdir(exist_ok=True)
    (folder / "till.py").write_text(_TOOLS)
    main = "workflows: {main: [reply]}\nembeddings: none\n"
    (folder / "clerk.yaml").write_text(f"tools: till.py:refund\napprove: refund\n{main}")
    (folder / "desk.yaml").write_text(f"tools: clerk.yaml\n{main}")
    return folder / "desk.yaml"


def desk_player(request):
    if "Refunded 500 yen." in str(request.body["contents"]):
        return Reply("Refunded 500 yen.")
    if "'clerk'" in str(request.body["tools"]):
        return Reply(calls=[("clerk", {"task": "Refund 500."})])
    return Reply(calls=[("refund", {"yen": 500})])
