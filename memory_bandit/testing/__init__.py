"""Test an agent with no key: scripted models, and one node at a time.

These models follow scripts and rules, and say nothing about how a language model would behave.
"""

from memory_bandit.testing.models import ObedientModel, ScriptedModel, Seen, call, together
from memory_bandit.testing.nodes import run_node, state_before

__all__ = ["ObedientModel", "ScriptedModel", "Seen", "call", "run_node", "state_before", "together"]
