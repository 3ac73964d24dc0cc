"""Chips: every hardware number, read from a chip file."""

import os
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from ascemu.emulator.diagnostics.errors import UsageError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT = 1
DEFAULT_CHIP = "Ascend910B1"
_FOLDER = Path(__file__).with_name("chips")
#: Fields that a file with no base may lack, since format 1 did not always have them.
_OPTIONAL = (
    *("scalar_operation_cycles", "scalar_hidden_operations", "scalar_overlapped_read_cycles", "scalar_hit_cycles"),
    *("bypass_cycles", "bypass_least_bytes", "same_line_bypass_cycles", "launch_mixed_us", "first_launch_us"),
    *("barrier_all_cycles", "all_cores_flag_cycles"),
    *("pipe_setup_cycles", "buffer_setup_cycles", "queue_call_cycles", "deep_queue_call_cycles"),
    *("matmul_step_cycles", "matmul_mdl_step_cycles", "matmul_constant_step_cycles", "matmul_tile_cycles"),
)
_LIMITS = {"cube_cores": 1024, "vector_cores": 2048, "hbm_bytes": 1 << 40, "l2_dirty_share": 1}
_MAX_LOCAL_BYTES = 1 << 24
#: The least and the most, by how a field's name ends. Beyond them a count of cycles or a queue would overflow.
_RANGES: dict[tuple[str, ...], tuple[float, float]] = {
    ("_cycles", "_us", "_cycles_16", "_cycles_32"): (0, 1_000_000),
    ("_gb_per_s", "bytes_per_cycle"): (0.001, 1 << 40),
    ("mhz",): (0.001, 1_000_000),
    ("queue_depth",): (1, 1 << 16),
}


class Link(NamedTuple):
    """A path between two memories."""

    bytes_per_cycle: float
    latency_cycles: int
    min_cycles: int
    burst_cycles: float


class VectorRate(NamedTuple):
    """A vector instruction takes its start-up, then a time for each repeat that depends on the element width."""

    startup_cycles: int
    repeat_cycles_16: float
    repeat_cycles_32: float


@attrs.frozen(kw_only=True, eq=False)
class Chip:
    """One part's sizes and speeds. `chips/dav-2201.toml` explains each field and gives its source."""

    name: str
    cube_cores: int
    vector_cores: int
    mhz: float
    ub_bytes: int
    l1_bytes: int
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int
    bt_bytes: int
    fb_bytes: int
    l2_bytes: int
    hbm_bytes: int
    hbm_gb_per_s: float
    hbm_latency_cycles: int
    l2_gb_per_s: float
    l2_miss_cycles: float
    l2_dirty_share: float
    same_line_cycles: float
    bypass_cycles: float
    bypass_least_bytes: int
    same_line_bypass_cycles: float
    bank_clash_cycles: float
    host_gb_per_s: float
    host_copy_us: float
    queue_depth: int
    issue_cycles: int
    flag_cycles: int
    barrier_all_cycles: int
    cross_core_flag_cycles: int
    all_cores_flag_cycles: int
    scalar_read_cycles: int
    scalar_overlapped_read_cycles: int
    scalar_write_cycles: int
    scalar_hit_cycles: int
    scalar_miss_cycles: int
    scalar_cache_bytes: int
    scalar_operation_cycles: int
    scalar_hidden_operations: int
    pipe_setup_cycles: int
    buffer_setup_cycles: int
    queue_call_cycles: int
    deep_queue_call_cycles: int
    matmul_step_cycles: int
    matmul_mdl_step_cycles: int
    matmul_constant_step_cycles: int
    matmul_tile_cycles: int
    mmad_latency_cycles: int
    launch_one_core_us: float
    launch_all_cores_us: float
    launch_mixed_us: float
    first_launch_us: float
    links: Mapping[str, Link]
    vector: Mapping[str, VectorRate]

    def capacity(self, space: int) -> int:
        """The size of a memory in bytes."""
        sizes = (self.ub_bytes, self.l1_bytes, self.l0a_bytes, self.l0b_bytes, self.l0c_bytes)
        return (self.hbm_bytes, *sizes, self.bt_bytes, self.fb_bytes)[space]


def chip_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("Ascend*.toml"))


def load_chip(chip: "Chip | str | os.PathLike[str]" = DEFAULT_CHIP) -> Chip:
    """A chip by its name, or from the user's own file."""
    if isinstance(chip, Chip):
        return chip
    if chip in chip_names():
        return _built_in(chip)
    if not os.path.isfile(chip):
        raise UsageError(f"no chip or chip file is named {os.fspath(chip)!r}; the chips are {', '.join(chip_names())}")
    return _build(Path(chip))


@cache
def _built_in(name: str) -> Chip:
    return _build(_FOLDER / f"{name}.toml")


def _read(path: Path) -> dict[str, Any]:
    """A file's fields, over those of the chip that it names as its `base`."""
    fields = tomllib.loads(path.read_text("utf-8-sig"))
    version = fields.pop("format", None)
    if version != FORMAT:
        raise ValueError(f"it must say `format = {FORMAT}`" + (f", and says {version!r}" if version else ""))
    base = fields.pop("base", None)
    if base is None:
        return fields
    if base not in [*chip_names(), "dav-2201"]:
        raise ValueError(f"its base {base!r} is none of {', '.join(chip_names())}")
    return _overlay(_read(_FOLDER / f"{base}.toml"), fields)


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _overlay(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in changes.items()
    }


def _checked(fields: Any, types: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`fields`, if it has exactly the keys of `types` and its numbers are in range."""
    if not isinstance(fields, dict):
        raise ValueError(f"{prefix.rstrip('.')} must be a table")
    for problem, keys in (
        ("has the unknown", fields.keys() - types.keys()),
        ("lacks the", types.keys() - fields.keys()),
    ):
        if keys:
            raise ValueError(f"it {problem} field {', '.join(prefix + key for key in sorted(keys))}")
    for key, kind in types.items():
        value = fields[key]
        if kind is str and not isinstance(value, str):
            raise ValueError(f"{key} must be text, not {value!r}")
        if kind not in (int, float):
            continue
        if type(value) not in (int, kind):
            raise ValueError(f"{prefix}{key} must be a {'whole ' * (kind is int)}number, not {value!r}")
        may_be_zero = key.endswith(("_cycles", "_us"))
        local = key.endswith("_bytes") and key != "l2_bytes"
        limit: float = _LIMITS.get(key, _MAX_LOCAL_BYTES if local else 1 << 40)
        least, limit = next((bounds for endings, bounds in _RANGES.items() if key.endswith(endings)), (0, limit))
        if not (0 < value <= limit or (value == 0 and may_be_zero)):
            raise ValueError(f"{prefix}{key} must be {'0 or more' if may_be_zero else 'above 0'} and at most {limit}")
        if value < least:
            raise ValueError(f"{prefix}{key} must be at least {least}")
    return fields


def _build(path: Path) -> Chip:
    try:
        family = _read(_FOLDER / "dav-2201.toml")
        defaults = {"name": path.stem} | {key: family[key] for key in _OPTIONAL}
        fields = _checked(defaults | _read(path), Chip.__annotations__)
        for table, record in (("links", Link), ("vector", VectorRate)):
            entries = _checked(fields[table], dict.fromkeys(family[table]), f"{table}.")
            fields[table] = {
                key: record(**_checked(entry, record.__annotations__, f"{table}.{key}."))
                for key, entry in entries.items()
            }
        if fields["vector_cores"] != 2 * fields["cube_cores"]:
            raise ValueError("vector_cores must be twice cube_cores: an AI Core has one cube and two vector cores")
    except (OSError, ValueError) as error:
        raise UsageError(f"the chip file {path} is malformed: {error}") from None
    return Chip(**fields)
