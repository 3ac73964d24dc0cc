"""Instructions of the vector pipe."""
