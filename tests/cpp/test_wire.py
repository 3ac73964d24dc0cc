"""What crosses the bridge."""

import importlib
from types import SimpleNamespace

from ascemu import lang
from ascemu.cpp import api
from ascemu.cpp.bridge.targets import Members, snake


def test_every_kind_of_value_crosses(source, device, monkeypatch):
    monkeypatch.setattr(api, "__path__", [*api.__path__, str(source("toy.py").path.parent)])
    with source("toy.cpp").load() as module:
        module.Everything[1]().wait()
    assert importlib.import_module("ascemu.cpp.api.toy").seen == [
        (SimpleNamespace(first_value=2, second=0.5, colour="BLUE"), 2**64 - 1, [1, 255], {"is_on": True}),
        (SimpleNamespace(first_value=1, second=0, colour="BLUE"), 0, None, {"is_on": False}),
        ([1, -1], (lang.float16, 3)),
        (42, 45),
        ([4, 7, -2, 11, 5, 7], lang.int8),
        ([5, 6, 7],),
    ]


def test_names_in_python():
    assert list(map(snake, ("isSetMask", "MM_CFG", "src0BlkStride"))) == ["is_set_mask", "mm_cfg", "src0_blk_stride"]


def test_an_enum_is_numbered_as_cpp_numbers_it():
    assert Members("E:A, B = 0x10U, C, D = 1 << 6, F = B,") == {0: "A", 16: "B", 17: "C", 64: "D"}
