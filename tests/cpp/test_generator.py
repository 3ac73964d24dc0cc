"""Bindings: how declarations are read, and what crosses the bridge."""

import sys
from pathlib import Path

import pytest

from ascemu import cpp, lang
from ascemu.cpp import api, registry
from ascemu.cpp.family import Family
from ascemu.cpp.signature import Signature, snake

SOURCE = """
#include "toy.h"
using namespace toy;
int Look(const AscendC::LocalTensor<int>& tensor, int more) { return tensor.GetValue(3) + more; }
__global__ __vector__ void Everything()
{
    uint8_t few[] = {1, 255};
    Note({2, 0.5f}, ~0ull, few);
    Note<false>({}, 0, nullptr);
    Typed<Kind<half, 3>>({1, -1});
    Plan plan;
    int count = 9;
    float wanted;
    Colour colour = Fill(plan, count, &wanted);
    Fill(plan, count, nullptr);
    Back(Look);
    Counter<5> first;
    { Counter<5> alias = first; alias.Next(); }
    Typed<int8_t>({int(colour), plan.get_rows(), plan.steps[1], count, int(wanted * 10), first.Next()});
}
"""


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setattr(api, "__path__", [*api.__path__, str(Path(__file__).with_name("families"))])
    registry.load.cache_clear()
    registry.load()
    yield sys.modules["ascemu.cpp.api.toy"]
    registry.load.cache_clear()


def test_every_kind_of_value_crosses(toy, tmp_path, device):
    (tmp_path / "a.cpp").write_text(SOURCE)
    with cpp.load(tmp_path / "a.cpp") as module:
        module.Everything[1]().wait()
    assert toy.seen == [
        ({"first_value": 2, "second": 0.5, "colour": "BLUE"}, 2**64 - 1, [1, 255], {"is_on": True}),
        ({"first_value": 1, "second": 0, "colour": "BLUE"}, 0, None, {"is_on": False}),
        ([1, -1], (lang.float16, 3)),
        (42, 45),
        ([4, 7, -2, 11, 5, 7], lang.int8),
        ([5, 6, 7],),
    ]


def test_a_signature_comes_apart():
    parsed = Signature.parse(
        "template <typename T, bool a = (1 > 0), typename = void> static X<T, 2> F(const Y<T, U>& y,"
        " OUT int* n, uint64_t mask[2], P p = {1, 2}) const;"
    )
    assert (parsed.result, parsed.name, parsed.static, parsed.suffix) == ("X<T, 2>", "F", True, "const")
    assert [(p.name, p.is_type) for p in parsed.template] == [("T", True), ("a", False)]
    assert [(p.name, p.extent, p.default, p.direction) for p in parsed.parameters] == [
        ("y", None, None, "IN"),
        ("n", None, None, "OUT"),
        ("mask", "2", None, "IN"),
        ("p", None, "{1, 2}", "IN"),
    ]


@pytest.mark.parametrize("text", ["void F(int)", "void F(int mask[])", "void F(int a", "int x"])
def test_an_unusable_signature_is_refused(text):
    with pytest.raises(ValueError, match=r"needs a name|unbalanced|does not declare"):
        Signature.parse(text)


def test_names_in_python():
    assert [snake(name) for name in ("isSetMask", "MM_CFG", "src0BlkStride")] == [
        "is_set_mask",
        "mm_cfg",
        "src0_blk_stride",
    ]


def test_only_what_is_mentioned_is_declared_and_each_after_what_it_needs():
    family = Family()
    family.function("void Use(const Params& p)", print)
    family.function("void Unused()", print)
    family.struct("Params", "Mode mode")
    family.enum("Mode", "A, B")
    early, late = registry.Registry({"one": family}).select({"Use", "other"})
    assert ([declaration.names[0] for declaration in early], late) == (["Mode", "Params", "Use"], [])


def test_a_type_declared_twice_is_refused():
    first, second = Family(), Family()
    first.enum("Mode", "A")
    second.enum("Mode", "B")
    with pytest.raises(ValueError, match=r"Mode is declared in both cpp/api/two\.py and cpp/api/one\.py"):
        registry.Registry({"one": first, "two": second})
