"""Draws the architecture page's diagram from the real graph. `make diagram` writes it in."""

import re

from memory_bandit import Agent
from tests.support.processes import ROOT

PAGE = ROOT / "docs/architecture.md"


def with_current_diagram(text):
    drawn = (
        Agent(approve="memory_new", requires={"memory_new": {"confirm": True}})
        .graph()
        .get_graph()
        .draw_mermaid(with_styles=False)
    )
    return re.sub(
        r"(?s)```mermaid\n.*?```", lambda _: f"```mermaid\n{drawn.expandtabs(2)}```", text
    )


if __name__ == "__main__":
    PAGE.write_text(with_current_diagram(PAGE.read_text("utf-8")), "utf-8")
