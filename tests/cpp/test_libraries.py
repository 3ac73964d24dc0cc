"""Kernels are registered by name, so their launches may come from other builds. And call stacks through libraries."""

import numpy as np
import pytest

from ascemu import cpp, host
from support import findings


def test_a_program_launches_a_librarys_kernel_by_name_on_both_kinds_of_core(source, device, capfd):
    assert cpp.run(source("two_sided_main.cpp").path, libraries=[source("two_sided.cpp").load()]) == 0
    assert capfd.readouterr().out == "-11 22\n"


def test_a_launcher_in_one_library_launches_a_kernel_in_another(tmp_path, device):
    (tmp_path / "kernel.cpp").write_text("__global__ __vector__ void Set(__gm__ int* z, int v) { z[0] = v; }")
    (tmp_path / "host.cpp").write_text("__global__ void Set(int*, int); void Go(int* z) { Set<<<1, nullptr>>>(z, 6); }")
    z = np.zeros(1, np.int32)
    cpp.load(tmp_path / "host.cpp", libraries=[cpp.load(tmp_path / "kernel.cpp")]).Go(z)
    assert z[0] == 6
    with pytest.raises(cpp.CompileError, match="undefined reference to `Set"):
        cpp.load(tmp_path / "host.cpp")
    with pytest.raises(host.UsageError, match=r"what cpp\.load returns"):
        cpp.load(tmp_path / "host.cpp", libraries=["kernel.so"])


def test_a_name_that_no_kernel_has(source, device):
    with pytest.raises(host.UsageError, match=r"two_sided_main.cpp:\d+: the program has no kernels named sides"):
        cpp.run(source("two_sided_main.cpp").path)


@pytest.mark.parametrize(("folder", "lead"), [("project/include", "store.h"), ("theirs/include", "k.cpp")])
def test_a_finding_leads_with_the_users_own_frame(tmp_path, device, folder, lead):
    for name, text in {
        f"{folder}/store.h": """#include "kernel_operator.h"
            template <class T> struct Tile {
                template <class A, class B> __aicore__ static void Store(A to, B from) { DataCopy(to, from, 8); }
            };""",
        "project/src/k.cpp": """#include "store.h"
            __global__ __vector__ void K(__gm__ float* y, bool first) {
                AscendC::GlobalTensor<float> g; g.SetGlobalBuffer(y);
                AscendC::LocalTensor<float> t(AscendC::TPosition::VECCALC, 0, 8);
                Duplicate(t, 1.0f, 8);
                if (first) Tile<float>::Store(g, t);
                else Tile<float>::Store(g, t);
            }""",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    module = cpp.load(tmp_path / "project/src/k.cpp", include_dirs=[tmp_path / folder])
    for first in (True, False):
        module.K[1](np.zeros(8, np.float32), first)
    stores = [race.sites[1] for race in findings(device)]
    assert [site.file.rpartition("/")[2] for site in stores] == [lead, lead]
    assert [[frame.line for frame in site.frames] for site in stores] == [[3, 6], [3, 7]]
    assert all(site.frames[0].function.endswith("Store") and site.frames[1].function == "K" for site in stores)
