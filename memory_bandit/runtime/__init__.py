"""What the nodes share: the run's context, budgets, state updates and verdicts."""
