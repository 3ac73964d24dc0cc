"""What a family of bindings consists of, and the C++ that each part turns into."""

from __future__ import annotations

import functools
import inspect
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from ascemu.cpp.signature import (
    IDENTIFIER,
    Parameter,
    Signature,
    function_name,
    snake,
    split,
    template_head,
)

Target = Callable[..., Any]
_SITE = "::ascemu::Site ascemu_site = ::ascemu::Site()"


def _keywords(target: Target, positional: int = 0) -> frozenset[str]:
    """The names of the parameters that are left after `positional` arguments."""
    try:
        parameters = inspect.signature(target).parameters.values()
    except (TypeError, ValueError):
        return frozenset()
    return frozenset(p.name for n, p in enumerate(parameters) if n >= positional or p.kind is p.KEYWORD_ONLY)


def _passed(template: Sequence[Parameter], target: Target, positional: int = 0) -> dict[str, str]:
    """The template arguments that `target` receives: keyword, and the C++ that sends it."""
    wanted = _keywords(target, positional)
    passed = {}
    for p in template:
        keyword = p.name if p.name in wanted else snake(p.name)
        if not p.is_type:
            passed[keyword] = f"::ascemu::put({p.name});"
        elif keyword in wanted or target is SimpleNamespace:
            sender = "put_template" if p.type.startswith("template") else "put_type"
            passed[keyword] = f"::ascemu::{sender}<{p.name}>();"
    return passed


class Declaration:
    """A piece of C++ that is compiled only into programs that mention one of its names."""

    is_function = False
    #: Text written by hand, which may call functions. The rest mentions only types and constants.
    body = ""

    def __init__(self, namespace: str, names: Sequence[str], identity: str) -> None:
        self.namespace = namespace
        self.names = list(names)
        #: Stands for the declaration in messages; clear of the runtime's own small numbers.
        self.number = zlib.crc32(f"{namespace} {identity}".encode()) + 256

    def source(self) -> str:
        """The C++, to be placed inside the namespace."""
        raise NotImplementedError

    @functools.cached_property
    def code(self) -> str:
        """The source, once the family is complete."""
        return self.source()

    def mentions(self) -> list[str]:
        """The identifiers that must be declared first."""
        return IDENTIFIER.findall(self.code)


class Text(Declaration):
    """C++ as it was written."""

    def __init__(self, namespace: str, text: str, names: Sequence[str] | None) -> None:
        super().__init__(namespace, self._declared(text) if names is None else names, text)
        self.body = text

    @staticmethod
    def _declared(text: str) -> list[str]:
        outer, count = re.sub(r"//.*|namespace\s+[\w:]+\s*\{", "", text), 1
        while count:
            outer, count = re.subn(r"\{[^{}]*\}", ";", outer)
        names = []
        for statement in outer.replace("}", ";").split(";"):
            rest = template_head(statement)[2]
            match = (
                re.match(r"(?:struct|class|union|enum class|enum)\s+(\w+)", rest)
                or re.search(r"(\w+)\s*(?:\[[^\]]*\]\s*)*(?:[=(]|$)", rest)
            )  # fmt: skip
            names += [match[1]] if match else []
        return names

    def source(self) -> str:
        """The text itself."""
        return self.body


class Enumeration(Declaration):
    """A C++ enum whose members arrive in Python as the objects given."""

    def __init__(
        self, namespace: str, name: str, members: Mapping[str, tuple[int, Any]], base: str, scoped: bool
    ) -> None:
        super().__init__(namespace, [name, *([] if scoped else members)], name)
        self.head = f"enum {'class ' * scoped}{name} : {base}"
        self.members = members
        self.values = dict(reversed([*members.values()]))

    def source(self) -> str:
        """The enum, and the function that gives its number."""
        members = ", ".join(f"{name} = {value}" for name, (value, _) in self.members.items())
        return (
            f"{self.head} {{{members}}};\n"
            f"constexpr ::ascemu::Word ascemu_enum({self.names[0]}) {{ return {self.number}; }}"
        )

    def mentions(self) -> list[str]:
        """Nothing."""
        return []


class Struct(Declaration):
    """A parameter or tiling struct, which is passed by value."""

    def __init__(
        self, namespace: str, head: str, fields: str, make: Target, counts: Sequence[int] | None,
        accessors: bool, body: str,
    ) -> None:  # fmt: skip
        self.head, _, name = template_head(head)
        self.name = name.removeprefix("struct ")
        super().__init__(namespace, [self.name], self.name)
        self._fields, self.make, self.counts = fields, make, counts
        self.accessors, self.body = accessors, body
        self.aliases: Mapping[str, str] = {}

    @functools.cached_property
    def fields(self) -> list[Parameter]:
        """The fields, in order."""
        return [Parameter.parse(part) for part in split(self._fields, ";")]

    @functools.cached_property
    def keywords(self) -> list[str]:
        """The fields' names in Python."""
        wanted = _keywords(self.make)
        return [f.name if f.name in wanted else snake(f.name) for f in self.fields]

    def _constructor(self, count: int) -> str:
        fields = self.fields[:count]
        parameters = [f"const {f.type}{'*' if f.extent else ''} {f.name}_" for f in fields]
        scalars = ", ".join(f"{f.name}({f.name}_)" for f in fields if not f.extent)
        arrays = "".join(
            f"for (int i = 0; i < {f.extent}; ++i) {f.name}[i] = {f.name}_[i];" for f in fields if f.extent
        )
        constexpr = "" if "Tensor<" in self._fields else "constexpr "
        return f"{constexpr}{self.name}({', '.join(parameters)}) {scalars and ': ' + scalars} {{{arrays}}}"

    def source(self) -> str:
        """The struct with its constructors, and the members that send and receive it."""
        lines = [f"{f.type} {f.name}{f'[{f.extent}]' if f.extent else ''} = {f.default or '{}'};" for f in self.fields]
        for index, f in enumerate(self.fields):
            if f.name in self.aliases:
                lines[index] = f"union {{ {lines[index]} {f.type} {self.aliases[f.name]}; }};"
        if self.counts is not None:
            counts = sorted({0, *self.counts, len(self.fields)})
            lines += [self._constructor(count) for count in counts]
        if self.accessors:
            lines += [_ACCESSORS[bool(f.extent)].format(f.name) for f in self.fields]
            lines.append(_TILING_MEMBERS)
        puts = "".join(f"::ascemu::put({f.name});" for f in self.fields)
        gets = "".join(f"::ascemu::get({f.name});" for f in self.fields)
        lines += [
            f"void ascemu_put() const {{ ::ascemu::tagged(::ascemu::STRUCT, {self.number});"
            f"{puts} ::ascemu::tagged(::ascemu::END); }}",
            f"void ascemu_get() {{ ::ascemu::next(); {gets} ::ascemu::next(); }}",
            self.body,
        ]
        return f"{self.head}struct {self.name} {{\n" + "\n".join(lines) + "\n};"


_ACCESSORS = (
    "void set_{0}(decltype({0}) v) {{ {0} = v; }} auto get_{0}() const {{ return {0}; }}",
    "void set_{0}(const void* v) {{ __builtin_memcpy({0}, v, sizeof {0}); }} auto* get_{0}() {{ return {0}; }}",
)
_TILING_MEMBERS = (
    "size_t GetDataSize() const { return sizeof *this; }\n"
    "void SaveToBuffer(void* to, size_t room) const { ::ascemu::save(to, room, this, sizeof *this); }"
)


class TypeTemplate(Declaration):
    """A class template that only carries its arguments, such as `MatmulType`."""

    def __init__(self, namespace: str, head: str, make: Target, body: str) -> None:
        self.head, template, name = template_head(head)
        self.name = name.removeprefix("struct ")
        super().__init__(namespace, [self.name], self.name)
        self.make, self.body = make, body
        self._passed = _passed(template, make)
        self.keywords = list(self._passed)

    def source(self) -> str:
        """The struct, with the member that sends its arguments."""
        return (
            f"{self.head}struct {self.name} {{\n{self.body}\nstatic void ascemu_describe() {{"
            f"::ascemu::tagged(::ascemu::STRUCT, {self.number}); {''.join(self._passed.values())}"
            "::ascemu::tagged(::ascemu::END); }\n};"
        )


class Function(Declaration):
    """A function, method or constructor that forwards to Python."""

    is_function = True

    def __init__(
        self, namespace: str, text: str, target: Target, owner: Class | None = None,
        *, wait: bool | str = False, once: bool = False, always: str = "",
    ) -> None:  # fmt: skip
        super().__init__(namespace, [function_name(text)], f"{owner.name if owner else ''} {text}")
        self.text, self.target, self.owner, self.wait, self.once = text, target, owner, wait, once
        self.always = always

    @functools.cached_property
    def signature(self) -> Signature:
        """The parsed declaration."""
        return Signature.parse(self.text)

    @functools.cached_property
    def passed(self) -> dict[str, str]:
        """The template arguments that follow the ordinary ones in a message."""
        template = self.signature.template
        if self.owner:
            wanted = _keywords(self.target, self._positional)
            inherited = [
                p for p in self.owner.template if self.is_constructor or p.name in wanted or snake(p.name) in wanted
            ]
            template = inherited + template
        return _passed(template, self.target, self._positional)

    @functools.cached_property
    def context(self) -> frozenset[str]:
        """Which of `program` and `site` the Python function asks for."""
        return _keywords(self.target) & {"program", "site"}

    @functools.cached_property
    def reply_types(self) -> list[str]:
        """The C++ types of the result, if there is one, and of the outputs."""
        result = self.signature.result
        return [result] * (result != "void") + [p.type for p in self.signature.outputs]

    @property
    def is_constructor(self) -> bool:
        """Whether this makes the object."""
        return self.owner is not None and self.names[0] == self.owner.name

    @property
    def _has_self(self) -> bool:
        return self.owner is not None and not self.is_constructor and not self.signature.static

    @property
    def _positional(self) -> int:
        return self._has_self + sum(p.direction != "OUT" and not p.is_pack for p in self.signature.parameters)

    def _sends(self) -> str:
        sends = ["::ascemu::put(*this);"] if self._has_self else []
        for p in self.signature.parameters:
            if p.direction == "OUT":
                continue
            if p.extent:
                sends.append(f"::ascemu::put_array({p.name}, {p.extent});")
            elif p.is_pack:
                sends.append(f"(::ascemu::put({p.name}), ...);")
            elif "GM_ADDR" in p.type or ("__gm__" in p.type and "*" in p.type):
                sends.append(f"::ascemu::put_gm({p.name});")
            else:
                sends.append(f"::ascemu::put({p.name}{'.value' * ('Located<' in p.type)});")
        return "".join([*sends, *self.passed.values()])

    def _finish(self, result: str) -> str:
        if self.is_constructor:
            return "::ascemu::post(this->ascemu_handle = ::ascemu::new_handle(this));"
        outputs = "".join(
            f"::ascemu::{'get' if p.type.endswith('&') else 'get_through'}({p.name});" for p in self.signature.outputs
        )
        if outputs and result == "void":
            return f"ascemu_call.reply<void>(); {outputs}"
        if outputs:
            return f"auto ascemu_result = ascemu_call.reply<{result}>(); {outputs} return ascemu_result;"
        if self.always:
            return f"ascemu_call.result<void>(); return {self.always};"
        if self.once:
            return f"return ({result})(*ascemu_memo = (::ascemu::Word)ascemu_call.reply<{result}>());"
        waits = f"if ({str(self.wait).lower() if self.wait is True else self.wait}) "
        waits += f"return ascemu_call.reply<{result}>();"
        return f"{waits if self.wait else ''} return ascemu_call.result<{result}>();"

    def source(self) -> str:
        """The wrapper."""
        s = self.signature
        parameters = [
            f"{p.type} {p.name}{'[]' if p.extent else ''}{f' = {p.default}' if p.default else ''}" for p in s.parameters
        ]
        located = [f"{p.name}.site" for p in s.parameters if "Located<" in p.type]
        if not located:
            parameters.append(_SITE)
        start = f"::ascemu::Call ascemu_call({self.number}, {[*located, 'ascemu_site'][0]});"
        if self.once:
            start = (
                f"bool ascemu_known; auto* ascemu_memo = ::ascemu::remembered({self.number}, "
                f"ascemu_known); if (ascemu_known) return ({s.result})*ascemu_memo; {start}"
            )
        suffix = s.suffix
        if self.owner and self.is_constructor:
            suffix = f": {self.owner.base}(::ascemu::Blank{{}})"
            start += "ascemu_born = ascemu_site;" if self.owner.finaliser else ""
        text = (
            f"{s.head}{'static ' * s.static}inline {s.result} {s.name}({', '.join(parameters)}) "
            f"{suffix} {{ {start} {self._sends()} {self._finish(s.result)} }}"
        )
        text = re.sub(r"(?<!:)\bLocated<", "::ascemu::Located<", text.replace("GM_ADDR", "uint8_t*"))
        return re.sub(r"\b__(gm|ubuf|cbuf|ca|cb|cc)__\b", "", text)

    def mentions(self) -> list[str]:
        """The identifiers in the declaration."""
        return IDENTIFIER.findall(f"{self.text} {self.wait}")


class Class(Declaration):
    """A C++ class whose objects are handles to Python objects."""

    def __init__(self, namespace: str, head: str, body: str) -> None:
        self.head, self.template, rest = template_head(head)
        match = re.fullmatch(r"(?:class |struct )?(\w+)(?: ?: ?(?:public )?(.+))?", rest)
        if not match:
            raise ValueError(f"{head!r} does not declare a class")
        self.name, self.base = match[1], match[2] or "::ascemu::Object"
        super().__init__(namespace, [self.name], self.name)
        self.body = body
        self.members: list[Function] = []
        self.finaliser: Function | None = None

    def method(self, text: str, target: Target, *, wait: bool | str = False, always: str = "") -> None:
        """Bind a constructor, which returns the object, or a method, which receives it first.

        `always` is the result of a method that can have no other, so that C++ need not wait for it.
        """
        self.members.append(Function(self.namespace, text, target, self, wait=wait, always=always))

    def destructor(self, target: Target) -> None:
        """Call `target` with the object when its last C++ copy goes, at its constructor's line."""
        self.finaliser = Function(self.namespace, "void ascemu_destroy()", target, self)
        self.members.append(self.finaliser)

    def source(self) -> str:
        """The class."""
        lines = [f"explicit {self.name}(::ascemu::Blank blank) : {self.base}(blank) {{}}"]
        lines += [member.source() for member in self.members]
        if self.finaliser:
            lines.append(
                f"::ascemu::Site ascemu_born; ~{self.name}() "
                "{ if (::ascemu::is_last(this->ascemu_handle)) ascemu_destroy(ascemu_born); }"
            )
        members = "\n".join([*lines, self.body])
        return f"{self.head}class {self.name} : public {self.base} {{\npublic:\n{members}\n}};"

    def mentions(self) -> list[str]:
        """The identifiers in the head, the members' declarations and the body."""
        own = IDENTIFIER.findall(f"{self.head} {self.base} {self.body}")
        return own + [name for member in self.members for name in member.mentions()]
