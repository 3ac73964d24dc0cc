"""Rewrites `K<<<n, nullptr, s>>>(x)` as `(Launch(n, nullptr, s), K(x))`."""

from __future__ import annotations

import re

from ascemu.cpp.source.editor import Editor

_BEFORE_AN_OPERAND = {"return", "else", "do", "co_return"}


def _callee(editor: Editor, offset: int) -> int:
    """Where the expression that ends before `offset` begins."""
    openers = {")": "(", "]": "[", ">": "<"}
    tokens = list(re.compile(r"::|->|\w+|\S").finditer(editor.code, editor.code.rfind(";", 0, offset) + 1, offset))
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


def _drop_launchers(editor: Editor) -> None:
    """An operator's kernel is built for the device alone, so a host function left in its file need not compile."""
    for d in editor.unit.definitions:
        if d.is_function and d.body and d not in editor.kernels and "<<<" in editor.code[d.body : d.end]:
            editor.replace(d.body + 1, d.end, "__builtin_trap();")


def rewrite(editor: Editor) -> None:
    if any(name == "__ascemu_no_host__" for name, *_ in editor.markers):
        return _drop_launchers(editor)
    # Beside launch functions, `<<<>>>` gives their result, as it does in the vendor's older build.
    result = ", 0u" * any(name == "__ascemu_launch__" for name, *_ in editor.markers)
    for match in re.finditer(r"(\boperator\s*)?<<<", editor.code):
        if match[1]:
            continue
        # The chevrons end at the last `>>>(` outside parentheses: a template's arguments can end in one too.
        closing, position = None, match.end()
        while (mark := re.compile(r">>>\s*\(|<<<|[();]").search(editor.code, position)) and mark[0][-1] == "(":
            closing, position = closing if mark[0] == "(" else mark, editor.unit.closing(mark.end() - 1) + 1
        if not closing:
            raise editor.fail(match.start(), "a launch is written kernel<<<block_dim, nullptr, stream>>>(...)")
        start, after = _callee(editor, match.start()), editor.unit.closing(closing.end() - 1) + 1
        launch = f"(::__ascemu::Launch({editor.unit.flat(match.end(), closing.start())}), "
        editor.replace(match.start(), closing.start() + 3)
        editor.edits += [(start, start, launch), (after, after, f"{result})")]
