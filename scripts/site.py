"""A MkDocs hook that makes the menu."""

import re
from pathlib import Path
from typing import Any


def on_config(config: Any) -> None:
    """Take the menu from `docs/README.md`, so that the pages are listed once."""
    menu: list[dict[str, Any]] = [{"Home": "README.md"}, {"All pages": "docs/README.md"}]
    for part in Path(config["docs_dir"], "docs/README.md").read_text("utf-8").split("\n## ")[1:]:
        links = re.findall(r"(?m)^\| \[(.+?)\]\(([\w/-]+\.md)\)", part)
        menu.append({part.partition("\n")[0]: [{name: f"docs/{page}"} for name, page in links]})
    config["nav"] = [*menu, {"Changelog": "CHANGELOG.md"}, {"日本語": "README.ja.md"}]
