"""What a trace says: the order that is guaranteed, the critical path, and what a change would do to the time."""
