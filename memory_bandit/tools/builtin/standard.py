"""The tools that every agent has."""

from memory_bandit.tools.builtin.keeping import consolidate, keep_answer, keep_message
from memory_bandit.tools.builtin.notes import NOTE_TOOLS
from memory_bandit.tools.builtin.pad import PAD_TOOLS, read_part
from memory_bandit.tools.builtin.scheduling import ENTRY_EDITORS, SCHEDULING_TOOLS
from memory_bandit.tools.builtin.subtools import subtool_do, subtool_show
from memory_bandit.tools.builtin.workflows import WORKFLOW_TOOLS, workflow_delete, workflow_new
from memory_bandit.tools.signatures import worded
from memory_bandit.tools.tool import Directory, is_subtool

HARNESS_TOOLS = (
    *NOTE_TOOLS,
    *PAD_TOOLS,
    *WORKFLOW_TOOLS,
    *SCHEDULING_TOOLS,
    subtool_show,
    subtool_do,
    read_part,
    keep_message,
    keep_answer,
    consolidate,
)
BUILT_IN_NAMES = frozenset(tool.name for tool in HARNESS_TOOLS)
NOTE_TOOL_NAMES = frozenset(tool.name for tool in NOTE_TOOLS)
SCHEDULE_EDITORS = frozenset(tool.name for tool in (*ENTRY_EDITORS, workflow_new, workflow_delete))
TOP_LEVEL_NAMES = frozenset(name for name in BUILT_IN_NAMES if not is_subtool(name))
SYS = Directory(
    path="/sys", description=worded("tools.sys_description"), guidance=worded("tools.sys_guidance")
)
