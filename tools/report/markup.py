"""Building HTML. Anything that is not already `Html` is escaped on its way in."""

from collections.abc import Iterable, Sequence

from ascemu.tools.text import markup


class Html(str):
    """Text that is markup."""


Content = str | Iterable["Content"]


def joined(content: Content) -> Html:
    if isinstance(content, str):
        return content if isinstance(content, Html) else Html(markup(content))
    return Html("".join(map(joined, content)))


def tag(name: str, /, *content: Content, **attributes: object) -> Html:
    """`data_line=1` is `data-line="1"`, and `class_` is `class`. An attribute that is None is left out."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{markup(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{pairs}>{joined(content)}</{name}>")


def sentence(words: str) -> str:
    """A line of the summary, as the page sets it."""
    return f"{words[:1].upper()}{words[1:]}."


def launch_button(number: int, *content: Content) -> Html:
    return tag("button", *content, data_launch=number)


def table(header: Sequence[str], rows: Iterable[Sequence[Content]], left: int = 1) -> Html:
    """The first `left` columns hold words, and the others numbers."""

    def row(name: str, cells: Sequence[Content]) -> Html:
        return tag("tr", (tag(name, cell, class_="number" if n >= left else None) for n, cell in enumerate(cells)))

    return tag("table", tag("thead", row("th", header)), (row("td", cells) for cells in rows))
