"""The text format of the `*.test` files.

    === What the script shows           Starts a script, which gets a new lake and a new DuckDB beside it.
    # A comment
    INSERT INTO t                       One call of `lake.sql`; indented lines continue it. DuckDB runs it too, and
      VALUES (1, NULL)                  must give the same rows. There, a materialized view is a plain view.
    SELECT * FROM t
    | 1 | NULL                          These rows instead of DuckDB's: in order after a final ORDER BY, else as a
                                        bag. `| (no rows)` is none, and '' the empty string.
    DROP TABLE u
    ! NotFoundError: name u             This class and text. The lake's files must stay as they were.
    .refresh [VIEW...] [full] [at=T]    Each view that it covers must then equal DuckDB's answer. One with an
    ~ v: incremental +1 -0              incremental plan may be recomputed only if such a line says so.
    ~ w: full ... t was replaced        `~` is part of a line of the output; `...` stands for any text.
    .explain VIEW                       Its text, for `~`.
    .version                            The lake's version, as a row.
    .reopen [TUNING]                    Closes the lake and opens it again.
    .keep_open                          No configuration reopens it from here on, so TEMP objects and settings last.
    .mirror off                         DuckDB takes no further part, for writes that only a lake understands.

`$FOLDER` is an empty folder. At the end, each table must equal DuckDB's, and each view must pass `verify`.
"""

from dataclasses import dataclass, field

NO_ROWS = "(no rows)"


@dataclass
class Step:
    """A statement or a command, and what is expected of it."""

    text: str
    rows: list[str] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    error: str | None = None
    line: int = 0

    def __str__(self):
        lines = [self.text, *(f"| {row}" for row in self.rows), *(f"~ {phrase}" for phrase in self.phrases)]
        return "\n".join([*lines, f"! {self.error}"] if self.error else lines)


@dataclass
class Script:
    title: str
    steps: list[Step] = field(default_factory=list)

    def __str__(self):
        return "\n".join([f"=== {self.title}", *map(str, self.steps)]) + "\n"


def parse_scripts(text):
    scripts = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        if line.startswith("==="):
            scripts.append(Script(line[3:].strip()))
        elif not scripts or (line[0] in " |~!" and not scripts[-1].steps):
            raise ValueError(f"line {number} belongs to no script or statement: {line}")
        else:
            _add_line(scripts[-1].steps, line, number)
    return scripts


def _add_line(steps, line, number):
    rest = line[1:].strip()
    match line[0]:
        case " ":
            steps[-1].text += "\n" + line
        case "|":
            steps[-1].rows.append(" | ".join(cell.strip() for cell in rest.split("|")))
        case "~":
            steps[-1].phrases.append(rest)
        case "!":
            steps[-1].error = rest
        case _:
            steps.append(Step(line, line=number))
