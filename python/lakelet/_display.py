"""The first rows of a result, for a notebook or a terminal."""

from html import escape

from lakelet import _core

_ROWS = 10
_CELL_LENGTH = 60


def _head(rows: _core.Result) -> tuple[list[list[str]], bool]:
    """Gives the cells, and whether there are more rows."""
    head = rows.head(_ROWS + 1)
    return [[_cell(value) for value in row] for row in head[:_ROWS]], len(head) > _ROWS


def _cell(value: str | None) -> str:
    text = "NULL" if value is None else value
    text = text if len(text) <= _CELL_LENGTH else text[: _CELL_LENGTH - 1] + "…"
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def html_table(caption: str, rows: _core.Result) -> str:
    """Names and values stay text."""
    cells, has_more = _head(rows)
    header = "".join(f"<th>{escape(one.name)}<br><small>{escape(one.type)}</small></th>" for one in rows.columns())
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in cells)
    footer = f"<p>The first {_ROWS} rows.</p>" if has_more else ""
    head = f"<caption>{escape(caption)}</caption><thead><tr>{header}</tr></thead>"
    return f"<table>{head}<tbody>{body}</tbody></table>{footer}"


def text_table(rows: _core.Result) -> str:
    """Gives aligned columns."""
    cells, has_more = _head(rows)
    lines = [[_cell(column.name) for column in rows.columns()], *cells]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    text = ["  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip() for line in lines]
    return "\n".join([*text, *(["…"] if has_more else [])])
