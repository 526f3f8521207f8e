"""When the shop's agent must look an order up."""

import re

from memory_bandit import View


def is_about_an_order(view: View) -> bool:
    return bool(re.search(r"\border", view.message or "", re.IGNORECASE))
