"""The state machine: its nodes' places, its edges and routers, and users' own nodes."""
