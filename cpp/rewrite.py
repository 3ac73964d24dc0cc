"""Turns preprocessed Ascend C into standard C++, without moving anything to another line.

    __global__ void K(A a) { body }    void K(A a) { struct L { static void K(A a) { body } }; Kernel<L>::enter(a); }
    K<<<n, nullptr, s>>>(x)            (Launch(n, nullptr, s), K(x))

So the compiler chooses the overload and converts the arguments as for any call. `Kernel`, in `ascemu/launch.h`,
registers the body by name, and `enter` sends that name and the arguments' bytes.
"""

from __future__ import annotations

import ctypes
import re
import zlib
from collections import Counter
from collections.abc import Sequence

import attrs

from ascemu.cpp import type_codes
from ascemu.cpp.errors import CompileError
from ascemu.cpp.forbidden import Finder
from ascemu.cpp.parameters import parameter_list, parameters
from ascemu.cpp.unit import OPAQUE, Definition, Unit

_QUALIFIER = r"\b__(?:global|vector|cube|aicore|host|gm|ubuf|cbuf|ca|cb|cc|fbuf|kfc_workspace)__\b"
_MARKER = re.compile(r"\b(__mix__|__ascemu_(?:key|kind|workspace|tiling_(?:defined|registered|default|keyed))__)\s*\(")
_PRINTF = re.compile(
    r"(?:(?:::)?\bAscendC\s*::\s*|(?P<other>::\s*|\.|->|\b(?:int|void)\s+))?\b(?:printf|PRINTF)(?=\s*\()"
)
_TABLE = re.compile(r"[^=(){}]*\b__gm__\b[^=(){}*&]*?(\w+)\s*(?:\[[^\]]*\]\s*)*(?:=[^;]*)?")
_MIXES = {(0, 1): "MIX_AIV_1_0", (1, 0): "MIX_AIC_1_0", (1, 1): "MIX_AIC_1_1", (1, 2): "MIX_AIC_1_2"}
_BEFORE_AN_OPERAND = {"return", "else", "do", "co_return"}


@attrs.frozen
class Rewritten:
    """Standard C++, and what was found on the way. `Image` in build.py says what the dictionaries hold."""

    text: str
    own_start: int  # the offset of the line marker before the user's first token
    may_use_cube: bool
    exports: dict[str, list[str] | None]
    instances: dict[str, str]  # by the symbol of a variable that points to the kernel
    forbidden: dict[str, list[tuple[str, int, str]]]


class _Rewriter:
    def __init__(self, unit: Unit) -> None:
        self.unit, self.code = unit, unit.code
        self.edits: list[tuple[int, int, str]] = []
        self.ending = ["", '# 1 "<ascemu>"']
        self.kernels = [d for d in unit.definitions if d.body and "__global__" in unit.head(d)]
        #: Each marker's name, its span, and the text between its parentheses.
        self.markers = []
        for match in _MARKER.finditer(self.code):
            end = unit.closing(match.end() - 1)
            self.markers.append((match[1], match.start(), end + 1, unit.flat(match.end(), end)))

    def fail(self, offset: int, message: str) -> CompileError:
        file, line = self.unit.site(offset)
        return CompileError(f"{file}:{line}: error: {message}")

    def replace(self, start: int, end: int, text: str = "") -> None:
        """Keeps the line breaks and line markers of what it replaces."""
        kept = re.sub(r"(?m)^(#.*)|[^\n]", lambda m: m[1] or " ", self.unit.text[start:end])
        self.edits.append((start, end, text + kept))

    def append(self, statement: str) -> None:
        """Register something with the runtime."""
        self.ending.append(f"static ::__ascemu::Export __ascemu_export_{len(self.ending)}([] {{ {statement}; }});")

    def marked(self, name: str, within: Definition) -> list[tuple[int, str]]:
        return [(at, text) for found, at, _, text in self.markers if found == name and within.start <= at < within.end]

    def kinds(self, kernel: Definition) -> tuple[dict[str, str], str]:
        """The kinds that a kernel declares, as C++: for particular tiling keys, and for the rest."""
        head = self.unit.head(kernel)
        default = "KERNEL_TYPE_AIV_ONLY" if "__vector__" in head else "KERNEL_TYPE_AIC_ONLY" * ("__cube__" in head)
        for at, text in self.marked("__mix__", kernel):
            ratio = tuple(int(number) for number in re.findall(r"\d+", text))
            if ratio not in _MIXES:
                raise self.fail(at, "__mix__ takes (0, 1), (1, 0), (1, 1) or (1, 2)")
            default = f"KERNEL_TYPE_{_MIXES[ratio[0], ratio[1]]}"
        declared = self.marked("__ascemu_kind__", kernel)
        if not declared and any(name == "__ascemu_kind__" for name, *_ in self.markers):
            helpers = (d for d in self.unit.reachable(kernel) if d not in self.kernels)
            declared = [found for helper in helpers for found in self.marked("__ascemu_kind__", helper)]
        keyed = {key.strip(): kind.split("::")[-1] for _, text in declared for kind, _, key in [text.partition(",")]}
        default = keyed.pop("", default)
        return keyed, default

    def wrap(self, kernel: Definition) -> None:
        assert kernel.body is not None
        start, end = parameter_list(self.unit, kernel)
        listed = parameters(self.unit, start, end)
        names = [p.name or f"__ascemu_{number}" for number, p in enumerate(listed, 1)]
        self.edits += [(p.end, p.end, f" {name}") for p, name in zip(listed, names, strict=True) if not p.name]
        keyed, default = self.kinds(kernel)
        kind = "".join(f"__ascemu_wanted == ({key}) ? int({kind}) : " for key, kind in keyed.items()) + (
            default or "-1"
        )
        key = next((text for _, text in self.marked("__ascemu_key__", kernel)), "__ascemu_tiling_key")
        shown = " ".join([kernel.full_name, *(p.name or str(number) for number, p in enumerate(listed, 1))])
        # Kernels of one name in several files are told apart by where they are.
        local = f"__ascemu_kernel_{zlib.crc32(ascii(self.unit.site(kernel.body)).encode()):08x}"
        opening = (
            f'struct {local} {{ static const char* __ascemu_names() {{ return "{shown}"; }}'
            f" static uint64_t __ascemu_key() {{ return {key}; }}"
            f" static int __ascemu_kind(uint64_t __ascemu_wanted) {{ return {kind}; }}"
            f" __attribute__((noinline)) static void {kernel.name}({self.unit.flat(start, end)}) {{"
        )
        workspaces = [p.name for p in listed if "__kfc_workspace__" in p.text and p.name]
        for _, place in self.marked("__ascemu_workspace__", kernel):
            workspaces = workspaces or names[-int(place) :][:1]
        for name in workspaces:
            opening += f"::AscendC::SetSysWorkspaceForce({name}); {name} = ::AscendC::GetUserWorkspace({name});"
        arguments = ", ".join(name + "..." * p.is_pack for p, name in zip(listed, names, strict=True))
        closing = f"}}}} static auto __ascemu_body() {{ return &{kernel.name}; }} }};"
        closing += f" ::__ascemu::Kernel<{local}>::enter({arguments});"
        self.edits += [(kernel.body + 1, kernel.body + 1, opening + "{"), (kernel.end, kernel.end, closing)]

    def unclash(self) -> None:
        """A kernel may have the name of a function of the C library, which the device lacks. It becomes an overload."""
        for d in self.unit.definitions:
            linkage = re.compile(r'\bextern\s*"C"').search(self.unit.text, d.start, d.body or d.end)
            if linkage and d.is_function and "__global__" in self.unit.head(d) and is_in_c_library(d.name):
                self.replace(*linkage.span())

    def callee(self, offset: int) -> int:
        """Where the expression that ends before `offset` begins."""
        openers = {")": "(", "]": "[", ">": "<"}
        tokens = list(re.compile(r"::|->|\w+|\S").finditer(self.code, self.code.rfind(";", 0, offset) + 1, offset))
        start, is_whole = offset, False
        while tokens:
            token = tokens.pop()
            if token[0] in openers and not is_whole:
                nested = [token[0]]
                while nested and tokens:
                    inner = tokens.pop()
                    if inner[0] == openers[nested[-1]]:
                        nested.pop()
                    elif inner[0] in ")]" or (inner[0] == ">" == nested[-1]):
                        nested.append(inner[0])
                start, is_whole = inner.start(), token[0] == ")"
            elif token[0] in ("::", "->", ".") and is_whole:
                start, is_whole = token.start(), token[0] == "::" and not (tokens and re.match(r"[\w>]", tokens[-1][0]))
            elif token[0].isidentifier() and token[0] not in _BEFORE_AN_OPERAND and not is_whole:
                start, is_whole = token.start(), True
            else:
                break
        return start

    def launches(self) -> None:
        for match in re.finditer(r"(\boperator\s*)?<<<", self.code):
            if match[1]:
                continue
            # The chevrons end at the last `>>>(` outside parentheses: a template's arguments can end in one too.
            closing, position = None, match.end()
            while (mark := re.compile(r">>>\s*\(|<<<|[();]").search(self.code, position)) and mark[0][-1] == "(":
                closing, position = closing if mark[0] == "(" else mark, self.unit.closing(mark.end() - 1) + 1
            if not closing:
                raise self.fail(match.start(), "a launch is written kernel<<<block_dim, nullptr, stream>>>(...)")
            start, after = self.callee(match.start()), self.unit.closing(closing.end() - 1) + 1
            launch = f"(::__ascemu::Launch({self.unit.flat(match.end(), closing.start())}), "
            self.replace(match.start(), closing.start() + 3)
            self.edits += [(start, start, launch), (after, after, ")")]

    def prints(self) -> None:
        for match in _PRINTF.finditer(self.code):
            if not match["other"]:
                self.replace(*match.span(), "::__ascemu::print")

    def fix_core(self, core: int) -> None:
        """In a build for one kind of core, `if ASCEND_IS_AIV` discards a branch, as it does on the device."""
        for match in re.finditer(r"(\bif\s*)?\(::__ascemu::runs_on\((\d)\)\)", self.code):
            self.replace(*match.span(), f"{'if constexpr ' * bool(match[1])}({str(int(match[2]) == core).lower()})")

    def tables(self) -> None:
        for d in self.unit.definitions:
            head = self.unit.head(d)
            is_variable = "__gm__" in head and not d.is_function and not d.is_template
            if is_variable and not re.search(r"\b(using|typedef|extern)\b", head) and (table := _TABLE.fullmatch(head)):
                self.append(f'::__ascemu::put_table("{table[1]}", {d.namespace}::{table[1]})')

    def tiling_data(self) -> None:
        """Tells GET_TILING_DATA its struct. One that depends on the key needs the key to be a constant."""
        for match in re.finditer("__ascemu_tiling_(type|guard)__", self.code):
            chosen, unknown = self.tiling_type(match.start()), ["false"]
            for name, at, _, text in self.markers:
                if name == "__ascemu_tiling_keyed__" and at < match.start():
                    expression, key, struct = text.split(",", 2)
                    test = "(" + expression.replace('"', "").replace("TILING_KEY_VAR", f"({key})") + ")"
                    if "__ascemu_tiling_key" in key:
                        unknown.append(test)
                    else:
                        chosen = f"::std::conditional_t<bool{test}, {struct}, {chosen}>"
            self.replace(*match.span(), chosen if match[1] == "type" else " || ".join(unknown))

    def tiling_type(self, offset: int) -> str:
        for role in ("default", "registered", "defined"):
            names = [text for name, at, _, text in self.markers if name == f"__ascemu_tiling_{role}__" and at < offset]
            if names and role == "default":
                return names[-1]
            if names:
                name = names[-1].strip()
                marked = re.compile(rf"__ascemu_tiling_defined__\s*\(\s*{name}\b")
                spaces = [d.namespace for d in self.unit.definitions if marked.search(self.unit.head(d))]
                return "::".join(filter(None, [*spaces[-1:], name]))
        raise self.fail(
            offset,
            "GET_TILING_DATA does not know the tiling struct: name it with REGISTER_TILING_DEFAULT, or "
            "include the header with its BEGIN_TILING_DATA_DEF (`--include FILE`, or `includes=` in Python)",
        )

    def exports(self, wanted: Sequence[str]) -> tuple[dict[str, list[str] | None], dict[str, str]]:
        """The kernels and the functions that lead to a launch; and a symbol for each kernel template in `wanted`."""
        functions = [d for d in self.unit.definitions if d.is_function and d.body and "::" not in d.name]
        launching = {d for d in functions if re.search(r"<<<|\baclrtlaunch_", self.code[d.start : d.end])}
        overloads = Counter(d.full_name for d in functions)
        exports: dict[str, list[str] | None] = {}
        instances = {}
        for d in functions:
            names = [instance for instance in wanted if instance.partition("<")[0].strip() == d.full_name]
            is_plain = not d.is_template and overloads[d.full_name] == 1 and d.name != "main"
            if d in self.kernels:
                exports |= dict.fromkeys([d.full_name] if is_plain else names)
                for name in names:
                    instances[name] = f"__ascemu_instance_{zlib.crc32(ascii((self.unit.site(d.end), name)).encode())}"
                    self.ending.append(f'extern "C" {{ __attribute__((weak)) auto* {instances[name]} = &{name}; }}')
                continue
            if is_plain and launching and not launching.isdisjoint(self.unit.reachable(d)):
                names.append(d.full_name)
            for name in names:
                listed = parameters(self.unit, *parameter_list(self.unit, d))
                exports[name] = [p.name or str(number) for number, p in enumerate(listed, 1)]
                self.append(f'::__ascemu::put("launcher"), ::__ascemu::put("{name}"), ::__ascemu::put(&{name})')
        return exports, instances

    def applied(self) -> tuple[str, int]:
        pieces, position = [], 0
        for start, end, text in sorted(self.edits, key=lambda edit: edit[:2]):
            if start >= position:  # One inside a launch's chevrons has gone with them.
                pieces += [self.unit.text[position:start], text]
                position = end
        edited = "".join([*pieces, self.unit.text[position:]])
        unqualified = re.compile(f"(?P<qualifier>{_QUALIFIER})|{OPAQUE.pattern}", OPAQUE.flags)
        edited = unqualified.sub(lambda match: " " * len(match[0]) if match["qualifier"] else match[0], edited)
        text, own_start = self.unit.restored(
            type_codes.resolved(edited), lambda ours: type_codes.as_names(ours.replace("__gm__", ""))
        )
        return text + "\n".join([*self.ending, ""]), own_start


def is_in_c_library(name: str) -> bool:
    return any(hasattr(ctypes.CDLL(library), name) for library in (None, "libm.so.6"))


def rewrite(unit: Unit, exports: Sequence[str] | None = None, core: int | None = None) -> Rewritten:
    """Rewrite a unit. With `exports`, which lists templates to instantiate, Python can call into it.

    `core` is the value of g_coreType, where each kind of core has a build of its own.
    """
    rewriter = _Rewriter(unit)
    may_use_cube = False
    for kernel in rewriter.kernels:
        keyed, default = rewriter.kinds(kernel)
        may_use_cube |= any("_AIV_" not in kind for kind in (*keyed.values(), default))
        rewriter.wrap(kernel)
    for _, start, end, _ in rewriter.markers:
        rewriter.replace(start, end)
    rewriter.tiling_data()
    rewriter.unclash()
    rewriter.launches()
    rewriter.prints()
    rewriter.tables()
    if core:
        rewriter.fix_core(core)
    exported, instances = ({}, {}) if exports is None else rewriter.exports(exports)
    finder = Finder(unit)
    forbidden = {kernel.full_name: found for kernel in rewriter.kernels if (found := finder.within(kernel))}
    return Rewritten(*rewriter.applied(), may_use_cube, exported, instances, forbidden)
