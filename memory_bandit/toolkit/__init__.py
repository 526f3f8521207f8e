"""Ready-made tools for any agent. The built-in assistant is made of them.

- `today()` and `calculator(expression)` need nothing else.
- `search(query)` looks in the folder `world["docs"]`, and on the web if `world["web"]` is true.
  `SearchOptions` checks those two as a task's `options`.
- `remember(text, quote, replaces, kind)` pins a line of the profile. It needs kept messages.
- `forget(about, ids, words)` shows what it would erase, and erases what the user confirms.
- `sort_message()`, for an entry with `args`, has a small model say whether the message asks to
  forget, and what. It is never declared.
- `mentions_forgetting(view)`, `knows_what_to_forget(view)`, `asks_to_forget(view)` and
  `is_ordinary(view)` are conditions for entries' `when`.
- `INSTRUCTIONS`, `WORKFLOW_TITLE`, `REPLY_GUIDANCE` and `FORGET_GUIDANCE` are texts, by language,
  for an agent that searches its notes for each message and then keeps the message.
"""

from memory_bandit.prompts import in_every_language
from memory_bandit.toolkit.forgetting import (
    asks_to_forget,
    forget,
    is_ordinary,
    knows_what_to_forget,
    mentions_forgetting,
    sort_message,
)
from memory_bandit.toolkit.remembering import remember
from memory_bandit.toolkit.tools import SearchOptions, calculator, search, today

INSTRUCTIONS = in_every_language("assistant.instructions")
WORKFLOW_TITLE = in_every_language("assistant.main")
REPLY_GUIDANCE = in_every_language("assistant.reply")
FORGET_GUIDANCE = in_every_language("assistant.may_ask_to_forget")

__all__ = [
    "FORGET_GUIDANCE",
    "INSTRUCTIONS",
    "REPLY_GUIDANCE",
    "WORKFLOW_TITLE",
    "SearchOptions",
    "asks_to_forget",
    "calculator",
    "forget",
    "is_ordinary",
    "knows_what_to_forget",
    "mentions_forgetting",
    "remember",
    "search",
    "sort_message",
    "today",
]
