"""The host side of operator projects: definitions, contexts, registries and keys."""

import struct
from pathlib import Path

import numpy as np
import pytest

from ascemu import cpp, host

FAILED, INVALID_KEY = 2**32 - 1, 2**64 - 1
BFLOAT16 = 27


@pytest.fixture
def run(device, source, capfd):
    """What a part of the program shows, by name, and what it logs."""

    def run(*arguments, defines=()):
        assert cpp.run([source("operator_host.cpp").path], arguments, defines=defines) == 0
        printed = capfd.readouterr()
        return dict(line.split(" = ") for line in printed.out.splitlines()), printed.err

    return run


def test_the_example(device, capfd):
    assert cpp.run([Path(__file__).parents[2] / "examples/cpp/try_tiling.cpp"]) == 0
    assert capfd.readouterr().out == "key 2, 48 blocks, 200 elements each\n"


def test_a_registered_tiling_function_fills_its_context(run):
    shown, logged = run("tiling")
    assert not logged and shown == {
        "status": "0",
        "launch": f"{BFLOAT16 | 6 << 8 | 1 << 12} {40 // 2} {16 << 20}",
        "bytes": struct.pack("<B3x2i4xH6xf4x", 2, 5, 7, 9, 1.5).hex(),
        "too large": "1 1",
        "output": f"{list(np.broadcast_shapes((5, 1), (7, 1, 3)))} DT_BFLOAT16",
        "on the device": "3 1",
    }


def test_a_failed_check_is_logged_with_its_operator(run):
    shown, logged = run("no values")
    assert shown["status"] == str(FAILED) and "[ERROR]" in logged and "[Join:join0]" in logged


def test_a_definition_and_its_tiling_classes_are_recorded(run):
    assert run("definition")[0] == {
        "x": "2 x 1 DT_BFLOAT16 ND",
        "y": "2",
        "attributes": "0.25 0 axes 1",
        "ascend910b": "falsejoin_v2",
        "ascend910_93": "true",
        "absent": "1 1 1",
        "fields": "uint8_t parts[1],uint8_t rowsPH[3],int32_t rows[2],uint8_t innerPH[4],struct inner[1],"
        "float scale[1],uint8_t JoinTilingPH[4],",
        "classes": "32 Inner 1",
    }


def test_the_builder_holds_values_and_refuses_an_incomplete_context(run):
    shown, logged = run("builder")
    assert shown == {
        "half": str(np.float16(-2).view(np.uint16)),
        "attributes": "-4 1 mean 4 1 6 1",
        "range": "[2]",
        "refused": "1 1 1",
        "own platform": f"6 {1024 - 256}",
        "chip": "Ascend910B 48",
    }
    assert all(reason in logged for reason in ("input 0 has no AddInputTd", "tensor 1 is beyond", "none.bin"))


@pytest.mark.parametrize("level", ["3", "1"])
def test_helpers_and_the_log_level(run, monkeypatch, level):
    monkeypatch.setenv("ASCEND_GLOBAL_LOG_LEVEL", level)
    shown, logged = run("helpers")
    assert shown == {"rounding": "4 -3 7 64 32 0", "reduced": "[1, 3, 1] [3]", "invalid": "1 1"}
    assert "x has the type int8, and needs float" in logged and ("tiles: 4" in logged) == (level == "1")


@pytest.mark.parametrize(("defines", "allowed"), [((), {1, 3, 11, 64, 32}), (["ASCENDC_DEBUG"], {11, 32})])
def test_a_key_holds_the_index_of_a_declared_number(run, defines, allowed):
    declared = [1, 2, 3, 10, 11, 64, 32]
    shown, logged = run("keys", defines=defines)
    assert len(shown) == 6 and logged.count("[ERROR]") == 6 - len(allowed)
    for tiles, key in (map(int, item) for item in shown.items()):
        assert key == (BFLOAT16 | declared.index(tiles) << 8 | 1 << 12 if tiles in allowed else INVALID_KEY)


def test_a_built_tiling_library_is_refused(run):
    with pytest.raises(host.NotEmulated, match="LoadTilingLibrary"):
        run("library", __file__)


@pytest.mark.parametrize(("key", "expected"), [(1, -5), (12, 6)])
def test_a_constant_key_chooses_the_tiling_struct(device, source, key, expected):
    y = np.zeros(1, np.int32)
    source("keyed_tiling.cpp").load(defines={"TILING_KEY_VAR": key}).pick[1](y, struct.pack("2i", 5, 6))
    assert y[0] == expected


def test_a_key_set_at_run_time_cannot_choose_the_struct(device, source):
    module, y = source("keyed_tiling.cpp").load(), np.zeros(1, np.int32)
    module.pick_with(2, y, struct.pack("2i", 5, 6))
    assert y[0] == 5
    with pytest.raises(host.NotEmulated, match="REGISTER_TILING_FOR_TILINGKEY"):
        module.pick_with(12, y, struct.pack("2i", 5, 6))
