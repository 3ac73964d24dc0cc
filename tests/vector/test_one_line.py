"""One line in the table of element-wise instructions is enough for Python, C++ and the manual."""

from pathlib import Path

import pytest
from package_copy import PackageCopy

from ascemu.cpp.builds import headers

ROOT = Path(__file__).parents[2]
#: No chip has this instruction, so nothing in the package can know of it.
LINE = 'triple_down = unary("TripleDown", lambda x: -3 * x, NUMBERS, "vexp")\n'

PYTHON = """
import numpy as np
import asc

@asc.jit
def kernel(out: asc.GlobalAddress):
    x, y = asc.LocalTensor(asc.int32, asc.TPosition.VECOUT, 0, 8), asc.GlobalTensor()
    asc.create_vec_index(x, 1, 8)
    asc.triple_down(x, x, 4)
    asc.triple_down(x, x, [0b10000001, 0], 1, asc.UnaryRepeatParams())
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    y.set_global_buffer(out)
    asc.data_copy(y, x, 8)

out = np.zeros(8, np.int32)
kernel[1](out)
print(*out)
print(asc.triple_down.__doc__)
"""
CPP = """
#include "basic_api/kernel_operator_vec_unary_intf.h"
void (*declared)(const AscendC::LocalTensor<half>&, const AscendC::LocalTensor<half>&, const int32_t&) =
    AscendC::TripleDown<half>;

#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

__global__ __vector__ void kernel()
{
    LocalTensor<int32_t> x(TPosition::VECCALC, 0, 8);
    uint64_t mask[] = {0b10000001};
    CreateVecIndex(x, 1, 8);
    TripleDown(x, x, 4);
    TripleDown(x, x, mask, 1, {});
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 8; ++i) AscendC::printf("%d ", x.GetValue(i));
}

int main()
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    kernel<<<1, nullptr, nullptr>>>();
    aclrtSynchronizeDevice();
}
"""
RESULT = "9 -6 -9 -12 5 6 7 -24"


def add_line(package):
    table = package.folder / "ascemu/lang/vector/elementwise.py"
    table.write_text(table.read_text().replace("\nabs = ", f"\n{LINE}abs = "))


@pytest.fixture
def package(tmp_path):
    return PackageCopy(tmp_path)


def test_python_has_the_call_and_the_manual_its_row(package):
    add_line(package)
    done = package.run("kernel.py", PYTHON)
    assert done.returncode == 0, done.stderr
    assert RESULT in done.stdout
    assert "triple_down(dst, src, count)" in done.stdout

    script = (
        f"import runpy; print(*runpy.run_path({str(ROOT / 'tests/vector/instruction_table.py')!r})['instructions']())"
    )
    row = "| TripleDown | `triple_down` | float16, float32, int16, int32 | Same lanes | 28 | 4, 2 |"
    assert row in package.python("-c", script).stdout


def test_cpp_has_the_call_although_the_cache_is_from_before_the_line(package, cpp_compiler):
    before = package.run("kernel.asc", CPP)
    assert before.returncode != 0 and "TripleDown" in before.stderr
    add_line(package)
    after = package.run("kernel.asc", CPP)
    assert after.returncode == 0, after.stderr
    assert RESULT in after.stdout


def test_a_source_without_its_header_is_told_where_a_generated_call_is_declared(monkeypatch, cpp_cache):
    monkeypatch.setenv("ASCEMU_CACHE_DIR", str(cpp_cache))
    assert Path(headers.load().declaring("Rsqrt")).name == "kernel_operator.h"
    assert headers.load().declaring("TripleDown") is None
