"""`ascemu run`."""
