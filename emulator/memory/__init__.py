"""The device's bytes: the mapping that holds them, GM and the local memories, tensors, and ranges of addresses."""
