"""The agents that come with the package. The engine never imports them."""
