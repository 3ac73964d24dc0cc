"""Synchronisation: flags and barriers within a core, and flags and polling between cores."""
