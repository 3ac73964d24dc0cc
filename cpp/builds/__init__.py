"""Compiles and links, and keeps the products."""
