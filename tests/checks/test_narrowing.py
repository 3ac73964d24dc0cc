"""A value that does not fit becomes what C makes of it, and is reported once. One that fits is left alone."""

import attrs
import numpy as np
import pytest

from ascemu.emulator.checks import narrowing
from ascemu.emulator.hardware.widths import I16, U8
from ascemu.lang.calling.origin import here
from support import kinds, launch, only


@attrs.define
class Record:
    repeat_times: U8
    gap: I16
    unbounded: int = 1 << 40


@pytest.mark.parametrize("name", ["uint8", "int8", "uint16", "int16", "uint32", "int32"])
def test_values_wrap_as_numpy_casts_them(name):
    width, limits = narrowing.width_of(f"{name}_t"), np.iinfo(name)
    values = [limits.min - 1, limits.min, 0, limits.max, limits.max + 1, 3 * limits.max + 47]
    assert [width.wrap(value) for value in values] == np.array(values).astype(name).tolist()


def test_a_value_that_does_not_fit_is_reported_with_what_it_became():
    kept = []
    result = launch(lambda: kept.append(narrowing.narrow(*here(), "Add", "repeatTime", 300, narrowing.UINT8)))
    assert kept == [44]
    assert "repeatTime is 300" in only(result, "narrowing").message
    assert "becomes 44" in only(result, "narrowing").message


def test_a_value_that_fits_is_silent():
    kept = []
    assert not kinds(launch(lambda: kept.append(narrowing.narrow(*here(), "Add", "n", 4095, narrowing.bits(12)))))
    assert kept == [4095]


@pytest.mark.parametrize(("given", "held"), [((256, -5), (0, -5)), ((255, 40000), (255, -25536)), ((255, -5),) * 2])
def test_a_record_is_narrowed_in_a_copy(given, held):
    record, kept = Record(*given), []
    result = launch(lambda: kept.append(narrowing.narrow_fields(*here(), "Add", record)))
    assert (record, kept) == (Record(*given), [Record(*held)])
    assert list(kinds(result)) == ["narrowing"] * (given != held)
