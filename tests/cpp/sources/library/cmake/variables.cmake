# With `common`, this folder marks the root of a library of operators.
