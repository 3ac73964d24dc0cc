"""What every call of the language is built from: its block and site, checks of its arguments, and their meaning."""
