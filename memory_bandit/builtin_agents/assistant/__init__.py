"""The built-in assistant: it recalls before it answers, and saves what it learns."""
