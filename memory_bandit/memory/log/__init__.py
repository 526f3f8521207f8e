"""The revision logs that notes are stored as."""
