"""Ready-made tools for any agent. The built-in assistant is made of them.

- `today()` and `calculator(expression)` need nothing else.
- `search(query)` looks in the folder `world["docs"]`, and on the web if `world["web"]` is true.
  `SearchOptions` checks those two as a task's `options`.
- `forget(about)` shows the notes that it would erase, and erases them if the user says yes.
- `asks_to_forget(view)` and `is_ordinary(view)` are conditions for entries' `when`.
- `INSTRUCTIONS`, `WORKFLOW_TITLE` and `REPLY_GUIDANCE` are texts, by language, for an agent that
  searches its notes for each message and then keeps the message.
"""

from memory_bandit.prompts import in_every_language
from memory_bandit.toolkit.forgetting import asks_to_forget, forget, is_ordinary
from memory_bandit.toolkit.tools import SearchOptions, calculator, search, today

INSTRUCTIONS = in_every_language("assistant.instructions")
WORKFLOW_TITLE = in_every_language("assistant.main")
REPLY_GUIDANCE = in_every_language("assistant.reply")

__all__ = [
    "INSTRUCTIONS",
    "REPLY_GUIDANCE",
    "WORKFLOW_TITLE",
    "SearchOptions",
    "asks_to_forget",
    "calculator",
    "forget",
    "is_ordinary",
    "search",
    "today",
]
