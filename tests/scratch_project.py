"""A project in a temporary folder, driven through the `lakelet` command."""

import gzip
import io
import json
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import lakelet as ll

COMMAND = Path(__file__).resolve().parents[1] / "build/cmake/bin/lakelet"
PYTHON_COMMAND = COMMAND.parents[2] / "env/bin/lakelet"


def run_command(*arguments, check=False, cwd=None):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=check, cwd=cwd)


def encode(rows, extension):
    """The bytes of a file that holds these dicts."""
    if extension.endswith(".gz"):
        return gzip.compress(encode(rows, extension.removesuffix(".gz")), mtime=0)
    if extension == "json":
        return json.dumps(rows, indent=1).encode()
    if extension == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows).encode()
    out = io.BytesIO()
    if extension == "parquet":
        pa.parquet.write_table(pa.Table.from_pylist(rows), out)
    else:
        options = pa.csv.WriteOptions(delimiter="\t" if extension == "tsv" else ",")
        pa.csv.write_csv(pa.Table.from_pylist(rows), out, options)
    return out.getvalue()


class ScratchProject:
    """It starts with one source, `t`, which reads the folder `data`."""

    def __init__(self, folder, command=COMMAND):
        self.folder = folder
        self.command = command
        (folder / "data").mkdir(parents=True)
        self.configure()

    def configure(self, settings="", path="data"):
        self.write("lakelet.toml", f"[sources.t]\npath = {json.dumps(str(path))}\n{settings}\n")

    def write(self, name, content):
        """Takes bytes, text, a pyarrow table for Parquet, or dicts to save in the format that the name implies."""
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pa.Table):
            pa.parquet.write_table(content, file)
        elif isinstance(content, list):
            file.write_bytes(encode(content, file.name.partition(".")[2]))
        else:
            file.write_bytes(content.encode() if isinstance(content, str) else content)

    def remove(self, name):
        (self.folder / name).unlink()

    def rename(self, name, new_name):
        (self.folder / name).rename(self.folder / new_name)

    def call(self, subcommand, *options):
        command = [self.command, subcommand, self.folder, *options]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    def attempt(self, *options):
        return self.call("run", "--json", *options)

    def failing(self, *options):
        """Runs, expects a failure, and gives what it printed as JSON."""
        outcome = self.attempt(*options)
        assert outcome.returncode == 1, outcome.stdout + outcome.stderr
        return json.loads(outcome.stdout)

    def run(self, *options):
        outcome = self.attempt(*options)
        assert outcome.returncode == 0, outcome.stderr
        return json.loads(outcome.stdout)

    def pull(self, *options):
        """Runs, and gives what the report says of `t`."""
        return self.run(*options)["sources"]["t"]

    def fails(self, *phrases):
        """Checks that a run fails with all these in its error, and commits nothing."""
        before = self.version
        outcome = self.attempt()
        assert outcome.returncode == 1, outcome.stdout + outcome.stderr
        for phrase in (*phrases, "hint:"):
            assert phrase in outcome.stderr
        assert self.version == before

    def open(self):
        return ll.open(self.folder / "lake")

    @property
    def version(self):
        if not (self.folder / "lake").exists():
            return 0
        with self.open() as lake:
            return lake.version

    def rows(self, query="FROM t ORDER BY ALL"):
        with self.open() as lake:
            return [tuple(record.values()) for record in lake.sql(query).records()]

    def types(self, name="t"):
        return {column: kind for column, kind, *_ in self.rows(f"DESCRIBE FROM {name}")}
