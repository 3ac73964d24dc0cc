"""Finds the struct that GET_TILING_DATA reads, from the markers that the tiling macros leave."""

from __future__ import annotations

import re

from ascemu.cpp.source.editor import Editor


def _struct(editor: Editor, offset: int) -> str:
    for role in ("default", "registered", "defined"):
        names = [text for name, at, _, text in editor.markers if name == f"__ascemu_tiling_{role}__" and at < offset]
        if names and role == "default":
            return names[-1]
        if names:
            name = names[-1].strip()
            marked = re.compile(rf"__ascemu_tiling_defined__\s*\(\s*{name}\b")
            spaces = [d.namespace for d in editor.unit.definitions if marked.search(editor.unit.head(d))]
            return "::".join(filter(None, [*spaces[-1:], name]))
    raise editor.fail(
        offset,
        "GET_TILING_DATA does not know the tiling struct: name it with REGISTER_TILING_DEFAULT, or "
        "include the header with its BEGIN_TILING_DATA_DEF (`--include FILE`, or `includes=` in Python)",
    )


def _unqualify(editor: Editor) -> None:
    """Lets device code name the host's structs without their namespace, as the vendor's build makes them global."""
    unit = editor.unit
    for marker, at, _, text in editor.markers:
        if marker != "__ascemu_tiling_defined__":
            continue
        name = text.strip()
        home = next((d for d in unit.definitions if d.start <= at <= d.end), None)
        namesakes = re.findall(rf"\b(?:struct|class|using)\s+(?:alignas\(\d+\)\s+)?{name}\s*[{{:=]", unit.code)
        if home is None or not home.namespace or len(namesakes) > 1:
            continue
        for d in unit.definitions:
            code = unit.code[d.start : d.end]
            if d.start > home.end and "__aicore__" in code and re.search(rf"(?<!::)\b{name}\b", code):
                editor.edits.append((d.start, d.start, f"using ::{home.namespace}::{name};"))


def rewrite(editor: Editor) -> None:
    """Tells GET_TILING_DATA its struct. One that depends on the key needs the key to be a constant."""
    _unqualify(editor)
    for match in re.finditer("__ascemu_tiling_(type|guard)__", editor.code):
        chosen, unknown = _struct(editor, match.start()), ["false"]
        for name, at, _, text in editor.markers:
            if name == "__ascemu_tiling_keyed__" and at < match.start():
                expression, key, struct = text.split(",", 2)
                test = "(" + expression.replace('"', "").replace("TILING_KEY_VAR", f"({key})") + ")"
                if "__ascemu_tiling_key" in key:
                    unknown.append(test)
                else:
                    chosen = f"::std::conditional_t<bool{test}, {struct}, {chosen}>"
        editor.replace(*match.span(), chosen if match[1] == "type" else " || ".join(unknown))
