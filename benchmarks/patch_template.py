"""Copies SmolLM3's chat template, made to write a model's earlier tool calls out.

The published one leaves them out, so llama.cpp hands calls back as text, which `create_agent`
cannot read. Usage: patch_template.py PUBLISHED PATCHED
"""

import re
import sys
from pathlib import Path

CALLS = (
    "{%- for made in message.tool_calls or [] -%}"
    "{%- set given = made.function.arguments -%}"
    """{{ '<tool_call>\\n{"name": "' ~ made.function.name ~ '", "arguments": ' """
    "~ (given if given is string else given | tojson) ~ '}\\n</tool_call>' }}"
    "{%- endfor -%}"
)

published, patched = map(Path, sys.argv[1:])
end_of_reply = re.compile(r"(\{% generation %\}\s*\{\{-.*?) \+ (\S+ -\}\})")
text, found = end_of_reply.subn(lambda m: f"{m[1]} -}}}}{CALLS}{{{{- {m[2]}", published.read_text())
if found != 1:
    sys.exit(f"{published} has changed, and this patch no longer fits it.")
patched.write_text(text)
