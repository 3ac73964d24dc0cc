"""Rewrites kernels so that they register themselves, and lists what Python may call.

    __global__ void K(A a) { body }
    void K(A a) { struct L { static void K(A a) { body } }; Kernel<L>::enter(a); }

So the compiler chooses the overload and converts the arguments as for any call. `Kernel`, in `ascemu/launch.h`,
registers the body by name, and `enter` sends that name and the arguments' bytes.
"""

from __future__ import annotations

import ctypes
import re
import zlib
from collections import Counter
from collections.abc import Sequence

from ascemu.cpp.source.editor import Editor
from ascemu.cpp.source.parameters import parameter_list, parameters
from ascemu.cpp.source.unit import TopLevelItem

_MIXES = {(0, 1): "MIX_AIV_1_0", (1, 0): "MIX_AIC_1_0", (1, 1): "MIX_AIC_1_1", (1, 2): "MIX_AIC_1_2"}
_TABLE = re.compile(r"[^=(){}]*\b__gm__\b[^=(){}*&]*?(\w+)\s*(?:\[[^\]]*\]\s*)*(?:=[^;]*)?")
_MEMBER_TABLE = re.compile(r"\b__gm__\b[\w\s:]*?(\w+)\s*(?:\[[^\]]*\]\s*)+(?=[={])")


def kinds(editor: Editor, kernel: TopLevelItem) -> tuple[dict[str, str], str]:
    """The kinds that a kernel declares, as C++: for particular tiling keys, and for the rest."""
    head = editor.unit.head(kernel)
    default = "KERNEL_TYPE_AIV_ONLY" if "__vector__" in head else "KERNEL_TYPE_AIC_ONLY" * ("__cube__" in head)
    for at, text in editor.marked("__mix__", kernel):
        ratio = tuple(int(number) for number in re.findall(r"\d+", text))
        if ratio not in _MIXES:
            raise editor.fail(at, "__mix__ takes (0, 1), (1, 0), (1, 1) or (1, 2)")
        default = f"KERNEL_TYPE_{_MIXES[ratio[0], ratio[1]]}"
    declared = editor.marked("__ascemu_kind__", kernel)
    if not declared and any(name == "__ascemu_kind__" for name, *_ in editor.markers):
        helpers = (d for d in editor.unit.reachable(kernel) if d not in editor.kernels)
        declared = [found for helper in helpers for found in editor.marked("__ascemu_kind__", helper)]
    keyed = {key.strip(): kind.split("::")[-1] for _, text in declared for kind, _, key in [text.partition(",")]}
    default = keyed.pop("", default)
    return keyed, default


def wrap(editor: Editor, kernel: TopLevelItem) -> None:
    assert kernel.body is not None
    start, end = parameter_list(editor.unit, kernel)
    listed = parameters(editor.unit, start, end)
    names = [p.name or f"__ascemu_{number}" for number, p in enumerate(listed, 1)]
    editor.edits += [(p.end, p.end, f" {name}") for p, name in zip(listed, names, strict=True) if not p.name]
    keyed, default = kinds(editor, kernel)
    kind = "".join(f"__ascemu_wanted == ({key}) ? int({kind}) : " for key, kind in keyed.items()) + (default or "-1")
    key = next((text for _, text in editor.marked("__ascemu_key__", kernel)), "__ascemu_tiling_key")
    mode = next((text for _, text in editor.marked("__schedmode__", kernel)), "0")
    shown = " ".join([kernel.full_name, *(p.name or str(number) for number, p in enumerate(listed, 1))])
    # Kernels of one name in several files are told apart by where they are.
    local = f"__ascemu_kernel_{zlib.crc32(ascii(editor.unit.site(kernel.body)).encode()):08x}"
    opening = (
        f'struct {local} {{ static const char* __ascemu_names() {{ return "{shown}"; }}'
        f" static uint64_t __ascemu_key() {{ return {key}; }}"
        f" static int __ascemu_kind(uint64_t __ascemu_wanted) {{ return {kind}; }}"
        f" static bool __ascemu_is_batch() {{ return ({mode}) == 1; }}"
        f" __attribute__((noinline)) static void {kernel.name}({editor.unit.flat(start, end)}) {{"
        ' asm volatile("");'  # Even an empty body must stay in the object file, where its kind is read.
    )
    if kernel.name not in names and re.search(rf"\b{kernel.name}\b", editor.code[kernel.body : kernel.end]):
        opening += f"using ::{kernel.full_name};"  # The body's own name would hide the kernel's namesakes.
    workspaces = [p.name for p in listed if "__kfc_workspace__" in p.text and p.name]
    for _, place in editor.marked("__ascemu_workspace__", kernel):
        workspaces = workspaces or names[-int(place) :][:1]
    for name in workspaces:
        opening += f"::AscendC::SetSysWorkspaceForce({name}); {name} = ::AscendC::GetUserWorkspace({name});"
    arguments = ", ".join(name + "..." * p.is_pack for p, name in zip(listed, names, strict=True))
    closing = f"}}}} static auto __ascemu_body() {{ return &{kernel.name}; }} }};"
    closing += f" ::__ascemu::Kernel<{local}>::enter({arguments});"
    editor.edits += [(kernel.body + 1, kernel.body + 1, opening + "{"), (kernel.end, kernel.end, closing)]


def _is_in_c_library(name: str) -> bool:
    return any(hasattr(ctypes.CDLL(library), name) for library in (None, "libm.so.6"))


def unclash(editor: Editor) -> None:
    """A kernel may have the name of a function of the C library, which the device lacks. It becomes an overload."""
    for d in editor.unit.definitions:
        linkage = re.compile(r'\bextern\s*"C"').search(editor.unit.text, d.start, d.body or d.end)
        if linkage and d.is_function and "__global__" in editor.unit.head(d) and _is_in_c_library(d.name):
            editor.replace(*linkage.span())


def _register_member_tables(editor: Editor, body: int, end: int) -> None:
    """Each instance of a class template registers its own."""
    code = editor.code
    for table in _MEMBER_TABLE.finditer(code, body, end) if "__gm__" in code[body:end] else ():
        before = code[body : table.start()]
        is_static = re.search(r"\bstatic\b", re.split(r"[;{}]", before)[-1] + table[0])
        if is_static and before.count("{") - before.count("}") == 1:
            name, stop = table[1], code.index(";", table.end()) + 1
            export = f"__ascemu_table_{name}"
            editor.insert(
                stop,
                f'static inline ::__ascemu::Export {export}{{[] {{ ::__ascemu::put_table("{name}", {name}); }}}};'
                f"using {export}_used = ::std::integral_constant<::__ascemu::Export*, &{export}>;",
            )


def register_tables(editor: Editor) -> None:
    for d in editor.unit.definitions:
        head = editor.unit.head(d)
        is_variable = "__gm__" in head and not d.is_function and not d.is_template
        if is_variable and not re.search(r"\b(using|typedef|extern)\b", head) and (table := _TABLE.fullmatch(head)):
            editor.append(f'::__ascemu::put_table("{table[1]}", {d.namespace}::{table[1]})')
        elif d.body and not d.is_function:
            _register_member_tables(editor, d.body, d.end)


def exports(editor: Editor, wanted: Sequence[str]) -> tuple[dict[str, list[str] | None], dict[str, str]]:
    """The kernels and the functions that lead to a launch; and a symbol for each kernel template in `wanted`."""
    functions = [d for d in editor.unit.definitions if d.is_function and d.body and "::" not in d.name]
    launching = {d for d in functions if re.search(r"<<<|\baclrtlaunch_", editor.code[d.start : d.end])}
    overloads = Counter((d.full_name, d in editor.kernels) for d in functions)
    exports: dict[str, list[str] | None] = {}
    instances = {}
    for d in functions:
        names = [instance for instance in wanted if instance.partition("<")[0].strip() == d.full_name]
        namesakes = overloads[d.full_name, True] + overloads[d.full_name, False] * (d not in editor.kernels)
        is_plain = not d.is_template and namesakes == 1 and d.name != "main"
        if d in editor.kernels:
            exports |= dict.fromkeys([d.full_name] if is_plain else names)
            for name in names:
                instances[name] = f"__ascemu_instance_{zlib.crc32(ascii((editor.unit.site(d.end), name)).encode())}"
                editor.ending.append(f'extern "C" {{ __attribute__((weak)) auto* {instances[name]} = &{name}; }}')
            continue
        if is_plain and launching and not launching.isdisjoint(editor.unit.reachable(d)):
            names.append(d.full_name)
        for name in names:
            listed = parameters(editor.unit, *parameter_list(editor.unit, d))
            exports[name] = [p.name or str(number) for number, p in enumerate(listed, 1)]
            editor.append(f'::__ascemu::put("launcher"), ::__ascemu::put("{name}"), ::__ascemu::put(&{name})')
    return exports, instances
