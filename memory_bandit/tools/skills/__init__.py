"""Agent Skills folders as directories of subtools."""
