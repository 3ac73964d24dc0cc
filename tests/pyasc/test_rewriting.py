"""What `jit` does to control flow and calls, and what it leaves alone."""

import copy
import pdb
import sys

import pytest

import ascemu.lang as asc
from ascemu.lang.values.structs import Field, Struct, StructField


def test_range_counts_in_int32(device):
    @asc.jit
    def kernel(out: asc.ConstExpr):
        for i in range(1, 8, 3):
            out.append(i / 2)
        for i in asc.range(6 / 2):
            out.append(i.dtype)

    kernel[1](
        out := [],
    )
    assert out == [0, 2, 3] + [asc.int32] * 3
    assert not device.findings


def test_a_descending_range_never_runs_and_a_static_one_does(device):
    @asc.jit
    def kernel(out: asc.ConstExpr):
        for i in range(3, 0, -1):
            out.append(("run-time", i))
        for i in asc.static_range(2, 0, -1):
            out.append(i)

    kernel[1](out := [])
    assert out == [2, 1]
    assert [(f.severity, f.sites[0].text) for f in device.findings] == [("warning", "for i in range(3, 0, -1):")]


def test_a_range_that_never_ends_is_refused(device):
    @asc.jit
    def kernel(step):
        for _ in range(0, 4, step):
            pass

    with pytest.raises(ValueError, match="never ends"):
        kernel[1](0)


class Tiles:
    is_loop = True

    def __iter__(self):
        return iter(range(3))


class Once:
    def __enter__(self):
        return 9

    def __exit__(self, *error):
        return False


@pytest.mark.parametrize(("context", "expected"), [(Tiles(), [0, 0, 1]), (Once(), [4.5])])
def test_with_is_a_loop_only_over_a_loop(device, context, expected):
    @asc.jit
    def kernel(out: asc.ConstExpr, context: asc.ConstExpr):
        with context as count:
            out.append(count / 2)

    kernel[1](out := [], context)
    assert out == expected


@asc.jit
def halves(a, b: asc.ConstExpr[int]):
    return a / 2, b / 2, 7


def test_device_functions_take_and_return_run_time_numbers(device):
    @asc.jit
    def kernel(out: asc.ConstExpr):
        a, b, c = halves(7, b=7)
        out.extend([a, b, c / 2, (5 if SMALL else 9) / 2])

    kernel[1](out := [])
    assert out == [3, 3.5, 3, 2]
    assert not device.findings
    assert halves(7, 7) == (3.5, 3.5, 7)  # on the host it is plain Python


SMALL = True


def test_both_sides_of_a_run_time_and_are_evaluated(device):
    def logged(out):
        out.append("called")
        return True

    @asc.jit
    def kernel(out: asc.ConstExpr, n):
        out.append(n > 0 and logged(out))
        out.append(n != 0 and 8 / n)
        out.append(n + 5 or n)

    kernel[1](out := [], 0)
    assert out == ["called", False, False, True]


class Base:
    def __init__(self, n):
        self.__half = n / 2

    def half(self):
        return self.__half


class Plain(Base):
    def __init__(self, n):
        super().__init__(n + 2)

    def process(self, out, *, scale=1):
        for i in range(self.half()):
            out.append(Plain.halve(i * scale))

    @staticmethod
    def halve(i):
        return i / 2

    @asc.jit
    def decorated(self, n):
        return n / 2


def test_plain_classes_keep_run_time_arithmetic(device):
    @asc.jit
    def kernel(out: asc.ConstExpr, n):
        op = Plain(n)
        op.process(out, scale=3)
        out.append(op.decorated(9))

    kernel[1](out := [], 5)
    assert out == [0, 1, 3, 4]
    assert Plain(5).half() == 3.5  # the class itself is untouched


def test_closures_recursion_and_defaults_survive(device):
    total = 0

    @asc.jit
    def add_down(n, step=1):
        nonlocal total
        total += n
        if n > 0:
            add_down(n - step)

    add_down[2](3)
    assert total == 12


def test_line_numbers_and_names_are_the_users(device):
    @asc.jit
    def kernel(out: asc.ConstExpr, n):
        for _ in range(n):
            out.append((sys._getframe().f_lineno, sys._getframe().f_code.co_name, sys._getframe().f_code.co_filename))

    kernel[1](out := [], 1)
    assert out == [(kernel.fn.__code__.co_firstlineno + 3, "kernel", __file__)]


def test_print_and_breakpoint(device, capsys, monkeypatch, tmp_path):
    @asc.jit
    def kernel(n):
        half = n / 2
        print("half is", half, half > 1)
        breakpoint()
        print("after")

    commands = tmp_path / "commands"
    commands.write_text("p (n, half)\ncontinue\n")
    tracer = sys.gettrace()
    with commands.open() as stdin:
        debugger = pdb.Pdb(stdin=stdin, stdout=sys.stdout, nosigint=True, readrc=False)
        monkeypatch.setattr(sys, "breakpointhook", lambda: debugger.set_trace(sys._getframe(1)))
        kernel[1](7)
    sys.settrace(tracer)
    output = capsys.readouterr().out
    assert output.startswith("half is 3 True\n")
    assert "kernel()" in output and "(7, 3)" in output and output.endswith("after\n")


def test_a_kernel_without_source_runs_with_a_note(device):
    namespace = {"asc": asc}
    exec("@asc.jit\ndef kernel(out: asc.ConstExpr, n):\n    out.append(n + 1)", namespace)
    namespace["kernel"][1](out := [], 2)
    assert out == [3]
    assert ["source cannot be found" in finding.message for finding in device.findings] == [True]


class Inner(Struct):
    length = Field(asc.int16, default=7)


class Outer(Struct):
    flag = Field(asc.int8)
    inner = StructField(Inner)
    scale = Field(asc.float64, default=0.5)


def test_a_struct_has_cs_layout_and_pyascs_defaults():
    assert Outer(flag=257).pack() == bytes([1, 0, 7, 0, 0, 0, 0, 0]) + bytes.fromhex("000000000000e03f")
    with pytest.raises(TypeError, match="flag"):
        Outer()
    with pytest.raises(TypeError, match="such as"):
        Field(int)


def test_each_block_has_its_own_typed_struct(device):
    @asc.jit
    def kernel(out: asc.ConstExpr, config: Outer):
        config.inner.length = config.inner.length / 2 + 0x7FFF * asc.get_block_idx()
        local = Outer()
        local.flag = 2.9
        out.append((config.inner.length, config.inner.length.dtype, local.flag / 4))

    config = Outer(flag=1)
    before = copy.copy(config)
    kernel[2](out := [], config)
    assert out == [(3, asc.int16, 0), (3 + 0x7FFF - 0x10000, asc.int16, 0)]
    assert config == before


@pytest.mark.parametrize(("index", "kinds"), [(0, []), (1, ["uninitialized"]), (2, ["out-of-bounds"])])
def test_array_reads_are_checked(device, index, kinds):
    @asc.jit
    def kernel(index):
        cells = asc.array(asc.int32, 2)
        cells[0] = 1
        cells[0] = cells[index]

    kernel[1](index)
    assert [finding.kind for finding in device.findings] == kinds
