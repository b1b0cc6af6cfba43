"""The refresh benchmark's figures as text."""

from lake_process import MEMORY_LIMIT
from refresh_figures import FULL_ROUNDS, Figures, Summary
from text_table import format_table
from tpch_changes import ROWS_PER_ROUND

# Each table's title, and its headings by figure.
_TABLES = {
    "Refresh with its durable commit, against DuckDB recomputing from compact Parquet files": {
        "recompute_seconds": "recompute",
        "refresh_seconds": "refresh",
        "worst_refresh_seconds": "worst\nround",
        "speedup": "recompute\n÷ refresh",
        "rows_read": "rows\nread",
        "bytes_read": "bytes\nread",
        "bytes_written": "bytes\nwritten",
    },
    "Write + refresh, against recomputing alone and against write + query in a DuckDB database file": {
        "lowest_keys_seconds": "lowest keys\ndeleted",
        "lowest_keys_speedup": "recompute\n÷ that",
        "scattered_seconds": "scattered\ndeletes",
        "scattered_speedup": "recompute\n÷ that",
        "database_seconds": "DuckDB file,\nscattered",
        "database_speedup": "DuckDB file\n÷ ours",
    },
    f"Costs. Memory is the peak resident size over the build and the rounds, with memory_limit={MEMORY_LIMIT}": {
        "open_seconds": "new process:\nopen",
        "new_process_seconds": "first\nrefresh",
        "new_process_cost": "÷ warm\nrefresh",
        "build_seconds": "first\nbuild",
        "build_cost": "build ÷\nrecompute",
        "peak_memory_bytes": "peak\nmemory",
        "state_bytes": "state",
    },
}


def format_summary(summary: Summary) -> str:
    sections = [
        f"TPC-H at scale {summary.scale:g}: means of {summary.rounds} rounds, each of which replaces "
        f"{ROWS_PER_ROUND:,} orders with their lines\n"
        "(or updates as many partsupp rows, for a query that reads neither)."
    ]
    if summary.figures:
        sections += [f"{title}\n\n{_table(summary, headings)}" for title, headings in _TABLES.items()]
    if summary.refusals:
        sections.append("\n".join(["Not measured:", *(f"  {reason}" for reason in summary.refusals.values())]))
    sections.append(_verdict(summary))
    return "\n\n".join(sections)


def _table(summary: Summary, headings: dict[str, str]) -> str:
    lines = {f"q{query}": figures for query, figures in summary.figures.items()}
    lines["geometric mean"] = summary.geometric_means
    rows = [[label, *(_cell(figures, name) for name in headings)] for label, figures in lines.items()]
    return format_table(["query", *headings.values()], rows)


def _cell(figures: Figures, name: str) -> str:
    if name not in figures:
        return ""
    value = figures[name]
    if "seconds" in name:
        return f"{value * 1000:,.{1 if value < 0.1 else 0}f} ms"
    if "bytes" in name:
        return _size_text(value)
    if "rows" in name:
        return f"{value:,.0f}"
    return f"{value:,.{2 if value < 1 else 1}f}×"


def _size_text(size_bytes: float) -> str:
    if size_bytes < 1e3:
        return f"{size_bytes:.0f} B"
    return f"{size_bytes / 1e3:.1f} kB" if size_bytes < 1e6 else f"{size_bytes / 1e6:,.1f} MB"


def _verdict(summary: Summary) -> str:
    if summary.target is None:
        lines = [f"No target is set for this run: targets cover the default queries or all, over {FULL_ROUNDS} rounds."]
    else:
        reached = _cell(summary.geometric_means, "speedup") or "not measured"
        lines = [f"Target: a geometric mean of recompute ÷ refresh of at least {summary.target:g}×. It is {reached}."]
    lines += [f"FAILED: {problem}" for problem in summary.problems]
    if summary.figures and not summary.problems:
        lines.append("Every refresh was incremental, and every answer equals DuckDB's.")
    return "\n".join(lines)
