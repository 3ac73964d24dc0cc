"""What a trace says: the order that is guaranteed, the critical path, and advice."""
