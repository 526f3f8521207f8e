"""One stored thread as a self-contained HTML page."""
