"""Prints SmolLM3's chat template with a fixed date, so that runs on two days give the same replies.

Usage: patch_template.py published|patched FILE

`patched` also writes a model's earlier tool calls out. The published template leaves them out, so
llama.cpp hands calls back as text, which `create_agent` cannot read.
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

kind, file = sys.argv[1:]
text, fits = re.subn(r"strftime_now\(.*?\)", '"01 January 2027"', Path(file).read_text())
if fits and kind == "patched":
    end_of_reply = re.compile(r"(\{% generation %\}\s*\{\{-.*?) \+ (\S+ -\}\})")
    text, fits = end_of_reply.subn(lambda m: f"{m[1]} -}}}}{CALLS}{{{{- {m[2]}", text)
if fits != 1:
    sys.exit(f"{file} has changed, and this patch no longer fits it.")
sys.stdout.write(text)
