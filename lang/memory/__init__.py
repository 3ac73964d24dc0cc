"""Tensors, the queues and pools that give them memory, and the copies between them."""
