"""What the parts of the engine act on: the state of a device, of a launch and of a block, and the records they keep."""
