"""Shows tables in a terminal or a notebook, where text from a trace must stay text."""

from collections.abc import Iterable, Sequence

SHOWN_ROWS = 10
_WIDEST_CELL = 60
# The classes keep MathJax away from dollar signs.
_FRAME = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"})

Rows = Iterable[Iterable[object]]


def printable(text: str, keep: str = "") -> str:
    """Writes control characters as Python does."""
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    return printable(text[:_WIDEST_CELL]) + "…" * (len(text) > _WIDEST_CELL)


def as_text(title: str, columns: Sequence[str], rows: Rows) -> str:
    grid = [[_cell(value) for value in row] for row in (columns, *rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ("  ".join(map(str.rjust, row, widths)) for row in grid)
    return "\n".join([printable(title), *lines])


def as_html(title: str, columns: Sequence[str], rows: Rows) -> str:
    def line(tag: str, row: Iterable[object]) -> str:
        cells = (f"<{tag}>{_cell(value).translate(_ENTITIES)}</{tag}>" for value in row)
        return f"<tr>{''.join(cells)}</tr>"

    head, body = line("th", columns), "".join(line("td", row) for row in rows)
    heading = f"<p>{printable(title).translate(_ENTITIES)}</p>"
    return _FRAME.format(f"{heading}<table><thead>{head}</thead><tbody>{body}</tbody></table>")
