"""What makes a Python function a kernel: `jit`, its options, and the arguments of a launch."""
