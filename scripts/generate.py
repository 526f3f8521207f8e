"""Writes every file of the repository that is made from others: python -m scripts.generate"""

import json
from pathlib import Path

from memory_bandit.agents.file_schema import agent_file_schema
from scripts import notebooks, reference

ROOT = Path(__file__).parents[1]
MARK = "<!-- Made by `make docs` from the source. Edit that, and not this page. -->"


def generated() -> dict[Path, str]:
    pages = {
        ROOT / f"docs/reference/{name}.md": "\n\n".join([*page(), MARK]) + "\n"
        for name, page in reference.PAGES.items()
    }
    tours = {
        ROOT / "notebooks" / name: notebooks.notebook(ROOT / "notebooks/tour.yaml", lang)
        for lang, name in notebooks.FILES.items()
    }
    schema = json.dumps(agent_file_schema(), indent=1) + "\n"
    return {**pages, **tours, ROOT / "docs/reference/agent.schema.json": schema}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
