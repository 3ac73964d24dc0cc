"""The sanitizer: races, bounds, unwritten bytes, values that are not finite or were skipped, and hangs."""
