"""Where the device's C++ differs from the host's."""

import os

import numpy as np
import pytest

from ascemu import cpp, host
from ascemu.cpp.builds.toolchain import compiler
from support import findings, kinds

ALL = ("error", "warning", "note")


@pytest.fixture(scope="module")
def file(source):
    return source("dialect.cpp")


@pytest.fixture(scope="module")
def module(file):
    with file.load() as loaded:
        yield loaded


@pytest.fixture
def _clang():
    if not compiler().is_clang:
        pytest.skip("needs clang")


def lines(device, kind):
    return sorted(f.sites[0].line for f in findings(device, ALL) if f.kind == kind)


def test_overloads_by_address_space_and_by_side(module, device):
    out = np.zeros(5, np.int32)
    assert module.OnHost(out) == 5
    assert out.tolist() == [1, 2, 3, 4, 14]
    assert kinds(device) == []


def test_a_kernel_may_be_named_as_a_c_function_is_and_leave_parameters_unnamed(module, device):
    out = np.zeros(1, np.int32)
    module.index[1](out, 0, 0)
    assert out[0] == 8


def test_launches_in_any_expression(module, device, capfd):
    for choice in (1, 0):
        module.Forms(choice)
    device.synchronize()
    assert capfd.readouterr().out.split() == [*"1345", *"2305"]


def test_a_constant_table_is_in_gm(module, device):
    out = np.zeros(8, np.int32)
    module.Table[1](out, True)
    assert (out.tolist(), kinds(device)) == ([5, 7, 11, 13, 17, 19, 23, 29], [])
    module.MemberTable[1](out)
    assert (out.tolist(), kinds(device)) == ([n * n for n in range(8)], [])
    with pytest.raises(host.NotEmulated, match="CHANGING, which is not const"):
        module.Table[1](out, False)


def test_a_tensor_seen_through_a_pointer_has_that_type(module, device):
    x = np.full(8, -5, np.int32)
    module.Recast[1](x)
    assert x.tolist() == [15] * 8


def test_a_tensors_address_can_be_read_and_set(module, device):
    out = np.zeros(4, np.int32)
    module.Addressed[1](out)
    assert (out.tolist(), kinds(device)) == ([9, 9, 96, 24], [])


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86 traps")
@pytest.mark.parametrize(("divisor", "expected"), [(0, [7, 7 << 40, 7]), (4, [3, 0, 3])])
def test_a_kernel_survives_a_remainder_by_zero(module, file, device, divisor, expected):
    out = np.zeros(3, np.int64)
    module.Remainder[1](out, divisor, divisor, divisor)
    assert out.tolist() == expected
    assert lines(device, "zero-divisor") == ([] if divisor else [file.line("remainder"), file.line("remainder") + 1])


@pytest.mark.parametrize("key", [2, 3])
def test_a_key_with_no_branch_says_so(module, file, device, key):
    out = np.zeros(1, np.int32)
    module.WithKey(out, key)
    assert (out[0], lines(device, "idle-kernel")) == ((2, []) if key == 2 else (0, [file.line("key")]))
    assert all("key, 3, matches none of its branches (1, 2)" in f.message for f in findings(device))


@pytest.mark.parametrize("speaks", [False, True])
def test_a_kernel_that_does_nothing_says_so(module, device, speaks):
    module.Idle[2](speaks).wait()
    assert kinds(device, ALL) == ([] if speaks else ["idle-kernel"])


def test_what_the_device_forbids_runs_with_warnings(module, file, device):
    out = np.zeros(1, np.int32)
    module.Forbidden[1](out)
    assert out[0] == 2
    assert lines(device, "not-ascend-c") == sorted(map(file.line, ["virtual", "recursion", "library", "new", "host"]))


def test_traits_constant_functions_and_unrolled_recursion_are_allowed(module, device):
    module.Allowed[1](np.zeros(1, np.int32))
    assert kinds(device) == []


@pytest.mark.usefixtures("_clang")
@pytest.mark.parametrize(("repeats", "words"), [(255, []), (300, ["Duplicate", "is 300", "becomes 44"])])
def test_an_argument_that_the_compiler_cuts_short(module, device, repeats, words):
    module.Repeats[1](repeats).wait()
    assert kinds(device) == ["narrowing"] * bool(words)
    assert all(word in findings(device)[0].message for word in words)


@pytest.mark.usefixtures("_clang")
@pytest.mark.parametrize("blocks", [1, 65537])
def test_a_field_that_the_compiler_cuts_short(module, file, device, blocks):
    module.Field[1](np.zeros(8, np.int32), blocks)
    assert lines(device, "narrowing") == [file.line("field")] * (blocks > 1)
    assert all("blockLen is 65537" in f.message for f in findings(device))


@pytest.mark.usefixtures("_clang")
@pytest.mark.parametrize("limit", [4096, 4096 + (1 << 32)])
def test_a_size_less_a_local_pointer_is_as_small_as_on_the_card(module, device, limit):
    module.RoomLeft[1](limit).wait()
    assert ("narrowing" in kinds(device)) == (limit > 4096)


def test_data_may_be_cut_short(module, device):
    module.Data[1](257).wait()
    assert kinds(device) == []


def test_what_a_kernel_writes_reaches_every_view_of_an_array(module, device):
    whole = np.arange(16, dtype=np.int32)
    module.Store[1](whole[8:], whole[:], 1)
    assert whole.tolist() == [*range(9), 7, *range(10, 16)]


def test_a_read_only_array_may_be_read_but_not_written(module, device):
    frozen, out = np.frombuffer(bytes(32), np.int32), np.zeros(8, np.int32)
    module.Store[1](out, frozen, 0)
    with pytest.raises(host.UsageError, match="first, which is a read-only array"):
        module.Store[1](frozen, out, 0)


IN_A_CLASS = """struct Op {
    template <int core = g_coreType> int Run();
    template <> int Run<1>() { return 1; }
    template <> int Run<2>() { return 2; }
};
int main() { return Op().Run(); }"""


def test_what_only_clang_accepts(tmp_path, device):
    (tmp_path / "a.cpp").write_text(IN_A_CLASS)
    if compiler().is_clang:
        assert cpp.run(tmp_path / "a.cpp") == 2
    else:
        with pytest.raises(cpp.CompileError, match=r"(?s)a.cpp:3:.*install clang"):
            cpp.run(tmp_path / "a.cpp")
