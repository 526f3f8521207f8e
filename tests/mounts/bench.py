"""Calls a tool with no engine behind it."""

from memory_bandit.tools.base import Workbench


def call(tool, args=None, **view):
    bench = Workbench(state={}, toolbox=None, memory=None, random=None, **view)
    return tool.run(args or {}, bench)
