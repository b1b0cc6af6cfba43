"""The refresh benchmark's figures as text."""

from lake_process import MEMORY_LIMIT
from refresh_figures import Figures, Summary
from text_table import duration_text, format_table, ratio_text, size_text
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
        "(q2 and q11 read neither, and get as many updated partsupp rows; q16 gets as many from other suppliers).\n"
        "DuckDB is warmed up once for each query, and then timed in up to five evenly spread rounds.\n"
        "A view is built once: the lowest keys are deleted in a newly opened copy of its lake."
    ]
    if summary.figures:
        sections += [f"{title}\n\n{_table(summary, headings)}" for title, headings in _TABLES.items()]
    if summary.together_bytes is not None:
        sections.append(f"In one lake, all the views together add {size_text(summary.together_bytes)}.")
    if summary.refusals:
        sections.append("\n".join(["Not measured:", *(f"  {reason}" for reason in summary.refusals.values())]))
    if summary.figures and not summary.problems:
        sections.append("Every refresh was incremental, and every answer equals DuckDB's.")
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
        return duration_text(value)
    if "bytes" in name:
        return size_text(value)
    return f"{value:,.0f}" if "rows" in name else ratio_text(value)
