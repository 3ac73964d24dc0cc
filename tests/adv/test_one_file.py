"""The files in the recipe for a library function are all that Python and C++ need."""

import re

import numpy as np
import pytest
from package_copy import ROOT, PackageCopy

from ascemu.cpp.builds import headers, library
from ascemu.lang import adv
from ascemu.lang.adv._conduct import STAGED
from ascemu.lang.adv._declaration import CppForm, library_function

RECIPE = (ROOT / "docs/internals/adding-a-library-function.md").read_text()
FILES = dict(re.findall(r"(?s)`(lang/adv/\w+\.py)`\.[^\n]*\n\n```python\n(.*?)```", RECIPE))

PYTHON = """
import numpy as np
import asc

@asc.jit
def kernel(out: asc.GlobalAddress, tiling):
    x = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 48)
    scratch, gm = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 256, 256), asc.GlobalTensor()
    asc.create_vec_index(x, -4.0, 16)
    asc.adv.softplus(x[16], x, 16, scratch)
    asc.adv.center(x[32], x[16], tiling, scratch)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    gm.set_global_buffer(out)
    asc.data_copy(gm, x[32], 16)

out = np.zeros(16, np.float32)
kernel[1](out, asc.adv.center_tiling((2, 8)))
print("sizes", *asc.adv.softplus.tmp_size(1024, 4), *asc.adv.center.tmp_size((2, 8)))
print("values", *out)
"""
CPP = """
#include "lib/activation/softplus.h"
void (*declared)(const AscendC::LocalTensor<half>&, const AscendC::LocalTensor<half>&) = AscendC::Softplus<half>;
#include "tiling/normalization/center_tiling.h"
bool (*makes)(const ge::Shape&, optiling::CenterTiling&) = AscendC::GetCenterTilingInfo;
#include "lib/normalization/proportions.h"
using Halves = const AscendC::LocalTensor<half>&;
void (*divides)(Halves, Halves, uint32_t, uint32_t) = AscendC::Proportions<half>;

#include <cstdio>
#include "acl/acl.h"
#include "kernel_operator.h"
#include "tiling/tiling_api.h"
using namespace AscendC;

__global__ __vector__ void kernel(CenterTiling tiling)
{
    LocalTensor<float> x(TPosition::VECCALC, 0, 48);
    LocalTensor<uint8_t> scratch(TPosition::VECCALC, 256, 256);
    CreateVecIndex(x, -4.0f, 16);
    Softplus(x[16], x, scratch, 16);
    Center(x[32], x[16], scratch, tiling);
    PipeBarrier<PIPE_ALL>();
    AscendC::printf("values");
    for (int i = 0; i < 16; ++i) AscendC::printf(" %f", x.GetValue(32 + i));
    AscendC::printf("\\n");
}

int main()
{
    uint32_t a, b, c, d;
    CenterTiling tiling;
    GetSoftplusMaxMinTmpSize(ge::Shape({1024}), 4, false, a, b);
    GetCenterMaxMinTmpSize(ge::Shape({2, 8}), c, d);
    if (makes(ge::Shape({2, 0}), tiling) || !makes(ge::Shape({2, 8}), tiling)) return 9;
    aclInit(nullptr);
    aclrtSetDevice(0);
    kernel<<<1, nullptr, nullptr>>>(tiling);
    aclrtSynchronizeDevice();
    std::printf("sizes %u %u %u %u\\n", a, b, c, d);
}
"""
PROPORTIONS = """
import itertools
import numpy as np
from library_support import Out, Scratch, assert_close, call, uniform
from ascemu.lang import adv

for shape, dtype in itertools.product([(3, 16), (9, 208)], [np.float16, np.float32]):
    for size_bytes in adv.proportions.tmp_size(shape):
        x, y = uniform(shape, 1, 4, dtype), Out(shape, dtype)
        call(adv.proportions, y, x, *shape, Scratch(size_bytes))
        assert_close(y.value * dtype(128), x / x.sum(1, np.float64, keepdims=True) * 128)
"""


@pytest.fixture
def package(tmp_path):
    copy = PackageCopy(tmp_path)
    for path, text in FILES.items():
        (tmp_path / "ascemu" / path).write_text(text)
    return copy


def assert_right(done):
    assert done.returncode == 0, done.stderr
    assert "sizes 4096 256 64 32" in done.stdout
    y = np.log1p(np.exp(np.arange(-4.0, 12))).reshape(2, 8)
    values = np.array(re.search("values (.*)", done.stdout)[1].split(), float)
    np.testing.assert_allclose(values, (y - y.mean(1, keepdims=True)).ravel(), atol=1e-5)


def test_python_has_the_functions_and_their_sizes(package):
    assert_right(package.run("kernel.py", PYTHON))


def test_the_function_from_basic_instructions_is_right_in_the_least_and_the_most_scratch(package):
    done = package.run("rows.py", f"import sys\nsys.path.append({str(ROOT / 'tests')!r})\n{PROPORTIONS}")
    assert done.returncode == 0, done.stderr


@pytest.mark.usefixtures("cpp_compiler")
def test_cpp_has_them_and_its_cache_notices_a_changed_declaration(package):
    assert_right(package.run("kernel.asc", CPP))
    file = package.folder / "ascemu/lang/adv/centering.py"
    file.write_text(file.read_text().replace("void Center(", "void Centre("))
    after = package.run("kernel.asc", CPP)
    assert after.returncode != 0 and "Center" in after.stderr


@pytest.mark.parametrize("parameter", ["count", "calCount"])
def test_a_cpp_parameter_must_have_a_python_one(monkeypatch, parameter):
    form = CppForm("math/erf", [f"template <typename T> void Erf(dst, const uint32_t {parameter})"])
    monkeypatch.setattr(adv, "erf", library_function("Erf", conduct=STAGED, cpp=form)(lambda dst, count: None))
    if parameter == "count":
        assert '("lang.adv.erf", dst, count)' in library.headers(headers.INCLUDE)["ascemu/library/math/kernel.h"]
    else:
        with pytest.raises(ValueError, match="Erf has the parameter calCount"):
            library.headers(headers.INCLUDE)
