"""Every C++ overload reaches a function of `asc.adv` with arguments that it takes."""

import inspect
from types import SimpleNamespace

import pytest

import ascemu.lang as asc
from ascemu.cpp.api import adv_layout, adv_math, adv_rows
from ascemu.cpp.declarations import Function
from ascemu.lang import adv

# One object that stands for any argument, and has the members that the bindings look at.
ANYTHING = SimpleNamespace(
    **dict.fromkeys(["is_only_output", "is_no_gamma", "is_no_beta", "is_inplace", "data_format", "ori_src_m"], 0),
    **dict.fromkeys(["is_check_tiling", "output_last_row", "is_last_axis", "src_format", "dst_format", "a_length"], 1),
    algorithm="CUMSUM_ALGORITHM_LINEBYLINE",
    mode="SOFTMAX_NORMAL",
    dst_layout=([], []),
)


@pytest.mark.parametrize("family", [adv_layout, adv_math, adv_rows], ids=lambda module: module.__name__)
def test_every_overload_fits_its_function(family, monkeypatch):
    calls = []
    for name in adv.__all__:
        signature = inspect.signature(getattr(adv, name))
        monkeypatch.setattr(adv, name, lambda *a, _signature=signature, **k: calls.append(_signature.bind(*a, **k)))
    monkeypatch.setattr(asc, "LocalTensor", object)
    functions = [each for each in family.api.declarations if isinstance(each, Function)]
    for function in functions:
        values = [ANYTHING for parameter in function.signature.parameters if parameter.direction != "OUT"]
        function.target(*values, **{name: "AR" if name == "pattern" else ANYTHING for name in function.passed})
    assert len(calls) == len(functions) > 0
