"""Turns the newest full dump into a change."""

from pathlib import Path

import lakelet as ll


@ll.step(writes=["reviews"])
def load_dump(run: ll.Run) -> None:
    newest = max(Path("dumps").glob("*.csv"))
    run.merge_table("reviews", run.sql("FROM read_csv(?)", [str(newest)]), pk="id")
