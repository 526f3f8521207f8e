"""The expressions of `where`, in the Common Expression Language (CEL)."""
