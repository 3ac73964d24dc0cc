"""Which modules are compiled, and whether the compiled files in a checkout still match their sources.

`setup.py`, the Makefile and the tests all read this file. Run as a script, it prints why the build is stale, if it is.
"""

from pathlib import Path

LAYERS = ["emulator", "host", "lang", "kernels", "cpp", "tools"]
#: The modules on the path of every instruction.
HOT = [
    *("emulator/block", "emulator/clocks", "emulator/diagnostics/sites"),
    *("emulator/library/queues", "emulator/units/gm_port"),
    *(f"emulator/checks/{name}" for name in ("operands", "unwritten")),
    *(f"emulator/isa/{name}" for name in ("banks", "copy", "instruction")),
    *(f"emulator/memory/{name}" for name in ("cells", "operand", "range_map", "tensor")),
    *(f"emulator/scalar/{name}" for name in ("pipe", "unit")),
    *(f"emulator/state/{name}" for name in ("block", "core", "gm_log", "ordering", "registers")),
    *(f"emulator/timing/{name}" for name in ("footprints", "l2", "memory_system", "pipes")),
    *("lang/calling/events", "lang/calling/origin", "lang/sync/pipes", "lang/values/numbers"),
    *(f"lang/memory/{name}" for name in ("copy", "pools", "queues", "tensor")),
    *(f"lang/vector/{name}" for name in ("_context", "_forms", "_replay")),
    *("cpp/bridge/decoding", "cpp/bridge/fiber"),
]
#: The one module that is written in C, and its source.
F16C, F16C_SOURCE = "emulator/_f16c", "native/f16c.c"
SOURCES = {**{module: f"{module}.py" for module in HOT}, F16C: F16C_SOURCE}


def built_files(root: Path) -> list[Path]:
    """Every compiled file that lies among the sources."""
    return sorted(file for layer in LAYERS for file in (root / layer).rglob("*.so"))


def stale(root: Path) -> list[str]:
    """Why the compiled files under `root` cannot be trusted. With none at all it is plain Python, and never stale."""
    built = {file: file.relative_to(root).as_posix().partition(".")[0] for file in built_files(root)}
    if not built:
        return []
    reasons = [f"{module} is not compiled with the others" for module in SOURCES if module not in built.values()]
    # Modules use each other's declarations, so a change to one outdates them all. Deleting one changes its folder.
    declarations = root / "native" / "ascemu"
    shared = [path for path in (declarations, *declarations.rglob("*")) if path.is_dir() or path.suffix == ".pxd"]
    newest = max(shared, key=lambda path: path.stat().st_mtime)
    for file, module in built.items():
        if module not in SOURCES or not (root / SOURCES[module]).exists():
            reasons.append(f"{file.relative_to(root)} is left over from a module that is no longer compiled")
            continue
        for source in (root / SOURCES[module], newest):
            if source.stat().st_mtime > file.stat().st_mtime:
                reasons.append(f"{source.relative_to(root)} has changed since it was compiled")
    return list(dict.fromkeys(reasons))


if __name__ == "__main__":
    print(*stale(Path(__file__).parents[1]), sep="\n")
