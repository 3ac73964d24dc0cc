"""The device's bytes: the mapping that holds them, GM's allocations, tensors and sets of addresses."""
