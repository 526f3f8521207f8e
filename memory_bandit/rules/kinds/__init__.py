"""One module for each kind of guard. `parsing.py` finds the kinds of rule among them."""
