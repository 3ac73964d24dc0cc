"""Builders of instructions, one module to a family. Each caches what it builds."""
