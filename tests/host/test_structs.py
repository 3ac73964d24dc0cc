import copy
import ctypes
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascemu.host.structs import REQUIRED, Field, Struct


class Tile(Struct):
    rows = Field(np.int16, default=3)
    scale = Field(np.float64)


class Tiling(Struct):
    flag = Field(np.bool_)
    tile = Field(Tile)
    counts = Field(np.uint32, length=3)


members = st.lists(st.tuples(st.sampled_from("?bBhHiIqQfd"), st.none() | st.integers(1, 5)), min_size=1, max_size=6)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(inner=members, outer=members, pack=st.sampled_from([1, 2, 4, 8]))
def test_layout_is_that_of_ctypes(inner, outer, pack):
    def both(spec, nested=None):
        types = [(code, np.ctypeslib.as_ctypes_type(code), n) for code, n in spec]
        types[1:1] = [(*nested, None)] if nested else []
        ours = {f"f{i}": Field(t, length=n) for i, (t, _, n) in enumerate(types)}
        theirs = [(f"f{i}", c * n if n else c) for i, (_, c, n) in enumerate(types)]
        layout = {"_pack_": pack, "_layout_": "ms", "_fields_": theirs}
        return type("S", (Struct,), ours, pack=pack), type("C", (ctypes.Structure,), layout)

    ours, theirs = both(outer, both(inner))
    assert ours.sizeof() == ctypes.sizeof(theirs)
    for name, field in ours.struct_fields.items():
        assert field.offset == getattr(theirs, name).offset


def test_bytes_round_trip():
    tiling = Tiling(flag=True, counts=[7, 8])
    tiling.tile.scale = 0.5
    tiling.counts[2] = 9
    assert tiling.pack() == struct.pack("<?7xh6xd3I4x", True, 3, 0.5, 7, 8, 9)
    assert Tiling.unpack(tiling.pack() + b"more") == tiling
    assert tiling.counts == [7, 8, 9] and type(tiling.counts[0]) is int


def test_copies_and_nested_values_are_independent():
    tile = Tile(rows=1)
    first = Tiling(tile=tile)
    second = copy.copy(first)
    tile.rows, second.tile.rows = 2, 4
    assert (first.tile.rows, second.tile.rows) == (1, 4)


def test_a_subclass_appends_its_fields():
    class Wider(Tile):
        half = Field(np.float16, default=1.5)

    assert Wider().pack() == struct.pack("<h6xde6x", 3, 0, 1.5)


@pytest.mark.parametrize(
    ("attribute", "value", "error", "text"),
    [
        ("counts", [1, -1], OverflowError, "cannot hold -1"),
        ("counts", [1.5], TypeError, "not an integer"),
        ("counts", range(4), ValueError, "holds 3 items"),
        ("counts", 4, TypeError, "is an array"),
        ("flag", "yes", TypeError, "not a number"),
        ("tile", 1, TypeError, "is a Tile"),
        ("count", 1, AttributeError, "no field count"),
    ],
)
def test_a_bad_value_changes_nothing(attribute, value, error, text):
    tiling = Tiling(counts=[4, 5, 6])
    with pytest.raises(error, match=text):
        setattr(tiling, attribute, value)
    assert tiling == Tiling(counts=[4, 5, 6])


def test_bad_construction():
    class Strict(Struct):
        n = Field(np.int32, REQUIRED)

    with pytest.raises(TypeError, match="needs a value for n"):
        Strict()
    with pytest.raises(TypeError, match="no field m"):
        Strict(n=1, m=2)
    with pytest.raises(ValueError, match="is 4 bytes; 3 were given"):
        Strict.unpack(b"abc")
    with pytest.raises(IndexError, match="has 3 items"):
        Tiling().counts[3]
