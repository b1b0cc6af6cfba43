"""Aligned columns of text, and the quantities in them."""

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


def duration_text(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 10 else f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def size_text(size_bytes: float) -> str:
    if size_bytes < 1e3:
        return f"{size_bytes:.0f} B"
    return f"{size_bytes / 1e3:.1f} kB" if size_bytes < 1e6 else f"{size_bytes / 1e6:,.1f} MB"


def ratio_text(ratio: float) -> str:
    return f"{ratio:,.{2 if ratio < 10 else 1}f}×"
