"""A kernel's kind follows from what it instantiates, unless it declares one."""

import pytest

from ascemu import cpp

INSTANCES = ["Adapter<OnCube>", "Adapter<OnVector>", "Chosen<true>", "Chosen<false>"]
KINDS = {
    "Copies": "AIV_ONLY",
    "Adapter<OnCube>": "AIC_ONLY",
    "Adapter<OnVector>": "AIV_ONLY",
    "Both": "MIX_AIC_1_2",
    "Chosen<true>": "MIX_AIC_1_2",
    "Chosen<false>": "AIV_ONLY",
    "ByCore": "MIX_AIC_1_2",
    "MarkedCube": "AIC_ONLY",
    "MarkedMix": "MIX_AIC_1_1",
    "ByRatio": "MIX_AIC_1_1",
    "WithAttribute": "AIC_ONLY",
    "Declared": "MIX_AIV_1_0",
    "OfAnotherChip": "AIV_ONLY",
}


@pytest.fixture(scope="module", params=["one build", "a build for each kind of core"])
def module(request, source, tmp_path_factory):
    header = tmp_path_factory.mktemp("kinds") / "core.h"
    header.write_text("" if request.param == "one build" else "constexpr int CORE = g_coreType;")
    with source("kinds.cpp").load(instantiate=INSTANCES, includes=[header]) as loaded:
        yield loaded


def test_each_kernels_kind(module, device):
    assert {name: module[name][1](False).run.kernel_type.name for name in KINDS} == KINDS


@pytest.mark.parametrize(("key", "kind"), [(1, "MIX_AIC_1_1"), (2, "AIV_ONLY")])
def test_a_tiling_key_may_have_a_kind_of_its_own(module, device, key, kind):
    module.WithKey(key)
    assert device.launches[0].run.kernel_type.name == kind


def test_in_a_build_for_one_kind_of_core_the_other_branch_is_discarded(tmp_path, device, capfd):
    (tmp_path / "a.cpp").write_text(
        """#include "kernel_operator.h"
        template <int core> struct Side { __aicore__ static int OnCube() { return 1; } };
        template <> struct Side<AscendC::AIV> { __aicore__ static int OnVector() { return 2; } };
        template <class S> __aicore__ int Run()
        { if ASCEND_IS_AIC { return S::OnCube(); } else { return S::OnVector(); } }
        __global__ __mix__(1, 1) void K() { printf("%d\\n", Run<Side<g_coreType>>()); }"""
    )
    cpp.load(tmp_path / "a.cpp").K[1]().wait()
    assert sorted(capfd.readouterr().out.split()) == ["1", "2"]
