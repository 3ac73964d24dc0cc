"""`ascemu exec`, and the programs that take part in it."""
