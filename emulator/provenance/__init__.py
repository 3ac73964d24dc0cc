"""From an element of a launch's output back to the instructions and the inputs that made it."""
