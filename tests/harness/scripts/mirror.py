"""A DuckDB database that is given the same statements as a lake, and so knows the right answers."""

import re

import duckdb

from harness.rows import row_text

_KIND = duckdb.StatementType
_GIVES_ROWS = (_KIND.SELECT, _KIND.INSERT, _KIND.UPDATE, _KIND.DELETE)
_VIEW_STATEMENTS = [
    (r"REFRESH MATERIALIZED VIEW [^;]*", ""),
    (r"WITH \(refresh = '\w+'\)", ""),
    (r"CREATE MATERIALIZED VIEW IF NOT EXISTS", "CREATE VIEW IF NOT EXISTS"),
    # DuckDB's CASCADE leaves views behind, so their names may still be taken.
    (r"CREATE (OR REPLACE )?MATERIALIZED VIEW", "CREATE OR REPLACE VIEW"),
    (r"DROP MATERIALIZED VIEW", "DROP VIEW"),
]


def connect_duckdb():
    return duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}
    )


class Mirror:
    def __init__(self):
        self._connection = connect_duckdb()
        # A lake shares DuckDB's optimizer, so a mistake made there would otherwise be made on both sides.
        self._connection.execute("PRAGMA disable_optimizer")
        # DuckDB's other plan for a small ASOF JOIN reads freed memory.
        self._connection.execute("SET asof_loop_join_threshold = 0")

    def run(self, text, *, queries=True):
        """Gives the last statement's rows, or None if it is of a kind that has none."""
        for pattern, replacement in _VIEW_STATEMENTS:
            text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
        rows = None
        for statement in self._connection.extract_statements(text):
            rows = None
            if queries or statement.type != _KIND.SELECT:
                self._connection.execute(statement)
                if statement.type in _GIVES_ROWS:
                    rows = [row_text(row) for row in self._connection.fetchall()]
        return rows

    def close(self):
        self._connection.close()
