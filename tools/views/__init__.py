"""Runs and launches, drawn for people."""
