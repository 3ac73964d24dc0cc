"""Gives a kernel's Python the meaning that pyasc's compiler gives it.

`transform` rewrites a function's syntax tree, and `functions` compiles the result. The new code calls into the
namespace that `support` gathers from `logic`, `loops` and `parameters`. Each call that it makes goes through `calls`,
which rewrites the user's other functions when they are first called.
"""
