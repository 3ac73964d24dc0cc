"""The sanitizer: races, bounds, unwritten bytes and hangs."""
