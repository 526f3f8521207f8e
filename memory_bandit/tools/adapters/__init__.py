"""Turns a user's functions and LangChain tools into tools, and bounds them."""
