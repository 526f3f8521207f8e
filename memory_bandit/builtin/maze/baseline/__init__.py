"""A rule-based maze player. It knows only what its messages say, as a language model would."""
