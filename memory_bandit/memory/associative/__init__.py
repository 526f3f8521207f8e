"""What an agent notices in its world, and the places that it knows."""
