"""Every step from a stored format of an earlier release to the current one."""
