"""`ascemu compare`."""
