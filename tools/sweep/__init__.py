"""Runs a kernel over a grid of parameters, against a reference."""

from ascemu.tools.sweep.results import Interrupted, Outcome, Results, Skip
from ascemu.tools.sweep.search import sweep

__all__ = ["Interrupted", "Outcome", "Results", "Skip", "sweep"]
