"""The tour in each language, from `notebooks/tour.yaml`."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

FILES = {"en": "tour.ipynb", "ja": "tour.ja.ipynb"}
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook(source: Path, lang: str) -> str:
    cells = yaml.safe_load(source.read_text("utf-8"))
    made = [{"id": f"cell-{n}", "metadata": {}, **_cell(one, lang)} for n, one in enumerate(cells)]
    whole = {"cells": made, "metadata": {"kernelspec": _KERNEL}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(whole, indent=1, ensure_ascii=False) + "\n"


def _cell(written: dict[str, str], lang: str) -> dict[str, Any]:
    if "code" not in written:
        return {"cell_type": "markdown", "source": written[lang].strip().splitlines(True)}
    place = [*FILES].index(lang) + 1
    code = re.sub(r"«(.*?)¦(.*?)»", lambda both: both[place], written["code"].strip())
    return {
        "cell_type": "code",
        "source": code.splitlines(True),
        "execution_count": None,
        "outputs": [],
    }
