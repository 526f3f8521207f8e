"""Rules: what must hold before a call or a reply may go ahead."""
