"""`python -m memory_bandit` is `mbw`."""

from memory_bandit.cli.main import main

if __name__ == "__main__":
    main()
