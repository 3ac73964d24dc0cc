"""Runs a kernel over a grid of parameters, against a reference."""

from ascemu.tools.sweep.results import Interrupted, KeyCoverage, KeyUse, Outcome, Results, Skip
from ascemu.tools.sweep.search import sweep

__all__ = ["Interrupted", "KeyCoverage", "KeyUse", "Outcome", "Results", "Skip", "sweep"]
