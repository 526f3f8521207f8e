"""Draws docs/graph.svg from the real graph, with Graphviz. `make diagram` runs it."""

import subprocess
from pathlib import Path

from memory_bandit import Agent

PICTURE = Path(__file__).parents[1] / "docs/graph.svg"
_MAIN_LINE = [
    *("__start__", "begin_turn", "push_workflow", "sample_bandit", "instruct", "call_model"),
    *("check_rules", "run_tool", "enforce", "pop_workflow", "end_turn", "__end__"),
]


def largest_graphs_edges() -> list[tuple[str, str, str]]:
    agent: Agent = Agent(approve=["memory_new"], requires={"memory_new": {"confirm": True}})
    return sorted((e.source, e.target, str(e.data or "")) for e in agent.graph().get_graph().edges)


def dot_source() -> str:
    lines = [
        'graph [bgcolor="white", ranksep=0.22, nodesep=0.4, pad=0.2]',
        'node [shape=box, style="rounded,filled", fillcolor="#f4f4f4", fontname="Helvetica"]',
        'edge [fontname="Helvetica", fontsize=10, color="#777777"]',
        *(f'{name} [group=main, fillcolor="#dbe7ff"]' for name in _MAIN_LINE),
    ]
    place = {name: index for index, name in enumerate(_MAIN_LINE)}
    for source, target, reason in largest_graphs_edges():
        is_main = place.get(target, -1) - place.get(source, -9) == 1
        style = ', weight=20, color="black"' * is_main
        lines.append(f'{source} -> {target} [label="  {reason}"{style}]')
    return "digraph {\n" + "\n".join(lines) + "\n}"


if __name__ == "__main__":
    subprocess.run(["dot", "-Tsvg", "-o", PICTURE], input=dot_source(), text=True, check=True)
