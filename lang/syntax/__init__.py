"""Gives a kernel's Python the meaning that pyasc's compiler gives it.

`functions` recompiles a function from the tree that `transform` makes of its source. The new code
calls `support`, which gathers `arithmetic`, `calls` and `loops`; `lint` finds what pyasc rejects.
"""
