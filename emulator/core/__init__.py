"""One core: its local memories, its registers, its queues and its port to GM."""
