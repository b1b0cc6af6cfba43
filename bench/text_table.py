"""Aligned columns of text."""

from collections.abc import Sequence


def format_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligns the first column left and the others right. A heading may have several lines."""
    lines_of = [heading.split("\n") for heading in headings]
    height = max(map(len, lines_of))
    heading_rows = list(zip(*([""] * (height - len(lines)) + lines for lines in lines_of), strict=True))
    widths = [max(map(len, column)) for column in zip(*heading_rows, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        rest = (cell.rjust(width) for cell, width in zip(cells[1:], widths[1:], strict=True))
        return "  ".join([cells[0].ljust(widths[0]), *rest]).rstrip()

    return "\n".join(map(line, [*heading_rows, ["-" * width for width in widths], *rows]))
