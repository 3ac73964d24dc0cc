"""Assertions about a launch, for pytest or any other test runner."""

from ascemu.tools.testing.assertions import (
    assert_before,
    assert_cycles,
    assert_double_buffered,
    assert_overlap,
    is_before,
)
from ascemu.tools.testing.findings import expect_finding
from ascemu.tools.testing.selection import Selection, Step, select
from ascemu.tools.testing.values import assert_close

__all__ = [
    "Selection",
    "Step",
    "assert_before",
    "assert_close",
    "assert_cycles",
    "assert_double_buffered",
    "assert_overlap",
    "expect_finding",
    "is_before",
    "select",
]
