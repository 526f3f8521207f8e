"""The record of a thread, and the guards that read it. Nothing here knows of the graph."""
