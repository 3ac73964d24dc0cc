"""The scalar unit: its accesses to UB and GM, its cache, and the short cut for long runs of accesses."""
