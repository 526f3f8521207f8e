"""The subcommands of `mbw`."""
