"""Runs one script under one configuration."""

import os
import re
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import duckdb

import lakelet as ll
from harness.rows import describe_difference, rows_of
from harness.s3.server import s3_server
from harness.scripts.configurations import PLAIN, open_tuned
from harness.scripts.mirror import Mirror
from harness.scripts.script import NO_ROWS, Step
from harness.scripts.sharding import create_sharded, run_elsewhere, with_runner

_CHOICES = ("joins were ordered again", "recomputing is cheaper")


class ScriptFailure(AssertionError):
    """`kind` is the same for two failures that probably have one cause."""

    def __init__(self, kind, detail):
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail
        self.step = None

    def __str__(self):
        return f"{self.step}\n\n{self.kind}: {self.detail}"


def run_script(script, configuration=PLAIN):
    """Raises ScriptFailure at the first step that does not do what is expected.

    Gives a Counter of what its `.refresh` steps did: how many "calls" there were, how many views they refreshed in each
    mode, and how many of the incremental refreshes "changed rows", and were "sharded".
    """
    with tempfile.TemporaryDirectory(prefix="lakelet-script-") as folder:
        runner = _Runner(Path(folder), configuration)
        try:
            for step in [*script.steps, Step(".end", line=script.steps[-1].line)]:
                runner.take(step)
        except ScriptFailure as failure:
            failure.step = step
            raise
        finally:
            runner.close()
        return runner.refreshes


class _Runner:
    def __init__(self, folder, configuration):
        self.refreshes = Counter()
        self._folder = folder
        self._configuration = configuration
        self._tuning = configuration.tuning
        self._reopens = configuration.reopens
        self._uri, self._storage_options = folder / "lake", {}
        if configuration.on_s3:
            self._uri, self._storage_options = s3_server().new_folder(), s3_server().options()
        self._lake = self._open()
        self._mirror = Mirror()
        for side in ("ours", "theirs"):
            (folder / side).mkdir()

    def _open(self, **options):
        lake = open_tuned(self._uri, self._tuning, storage_options=self._storage_options, **options)
        return with_runner(lake, self._run_tasks) if self._configuration.is_remote else lake

    def _run_tasks(self, tasks):
        with mock.patch.dict(os.environ, LAKELET_TUNING=self._tuning):
            return run_elsewhere(tasks)

    def close(self):
        self._lake.close()
        if self._mirror:
            self._mirror.close()

    def take(self, step):
        try:
            if step.error:
                self._expect_error(step)
            else:
                self._perform(step)
            if self._reopens:
                self._reopen(step)
        except ll.LakeletError as error:
            raise ScriptFailure(f"unexpected {type(error).__name__}", str(error)) from error
        except duckdb.Error as error:
            raise ScriptFailure("DuckDB refused it", str(error)) from error

    def _perform(self, step):
        if not step.text.startswith("."):
            return self._sql(step)
        name, *arguments = step.text[1:].split()
        commands = {
            "refresh": self._refresh,
            "explain": self._explain,
            "version": self._version,
            "reopen": self._reopen,
            "keep_open": self._keep_open,
            "mirror": self._mirror_off,
            "end": self._end,
        }
        return commands[name](step, *arguments)

    def _expect_error(self, step):
        class_name, _, phrase = step.error.partition(": ")
        files = self._files()
        try:
            self._perform(step)
        except ll.LakeletError as error:
            if not isinstance(error, getattr(ll, class_name)) or not _holds(str(error), phrase) or not error.hint:
                raise ScriptFailure("wrong error", f"{type(error).__name__}: {error}\nhint: {error.hint}") from error
        else:
            raise ScriptFailure("no error", "it succeeded")
        # Tasks that had finished elsewhere leave their objects to garbage collection.
        if (changed := files ^ self._files()) and not self._configuration.is_remote:
            raise ScriptFailure("a failure changed the lake", ", ".join(map(str, changed)))

    def _files(self):
        if self._storage_options:
            return set(s3_server().objects(self._uri))
        return {path for path in self._uri.rglob("*") if path.is_file()}

    def _sql(self, step):
        text = step.text.replace("$FOLDER", str(self._folder / "ours"))
        sharded = self._configuration.shards and not step.error and create_sharded(self._lake, text)
        rows = rows_of(sharded or self._lake.sql(text))
        if step.error:
            return
        expected = None
        if self._mirror:
            text = step.text.replace("$FOLDER", str(self._folder / "theirs"))
            expected = self._mirror.run(text, queries=not step.rows and not step.phrases)
        if step.rows:
            expected = [row for row in step.rows if row != NO_ROWS]
        if expected is not None:
            _expect_rows("wrong rows", rows, expected, ordered=re.search(r"ORDER BY[^()]*$", step.text) is not None)
        _expect_phrases(step, "\n".join(rows))

    def _refresh(self, step, *arguments):
        full = "full" in arguments
        at = next((argument[3:] for argument in arguments if argument.startswith("at=")), None)
        names = [argument for argument in arguments if argument != "full" and not argument.startswith("at=")]
        lines = []
        for view in self._lake.refresh(*names, full=full, at=at).views.values():
            if view.mode == "full" and not view.reason:
                raise ScriptFailure("no reason", f"{view.name} was recomputed without one")
            if view.reason and view.mode != "full":
                raise ScriptFailure("hidden rebuild", f"{view.name} is reported as {view.mode}: {view.reason}")
            # Where tuning makes a handful of rows count as growth, a view may choose to be built again.
            chosen = "replan_rows" in self._tuning and any(words in (view.reason or "") for words in _CHOICES)
            announced = full or any(phrase.startswith(f"{view.name}: full") for phrase in step.phrases)
            mode = "incremental" if chosen and not announced else view.mode
            lines.append(f"{view.name}: {mode} +{view.inserted} -{view.deleted} {view.reason or ''}")
            if mode == "full" and not announced and self._lake.explain(view.name).mode == "incremental":
                raise ScriptFailure("not incremental", lines[-1])
            self._compare_with_mirror("a view differs from DuckDB's", view.name)
            self.refreshes[view.mode] += 1
            self.refreshes["changed rows"] += not view.reason and view.inserted + view.deleted > 0
            self.refreshes["sharded"] += not view.reason and bool(view.tasks)
        self.refreshes["calls"] += 1
        _expect_phrases(step, "\n".join(lines))

    def _explain(self, step, name):
        explanation = self._lake.explain(name)
        if not explanation.shards:
            _expect_phrases(step, str(explanation))

    def _version(self, step):
        _expect_rows("wrong version", [str(self._lake.version)], step.rows)

    def _reopen(self, _step, tuning=None):
        self._tuning = self._tuning if tuning is None else tuning
        self._lake.close()
        self._lake = self._open(create=False)

    def _keep_open(self, _step):
        self._reopens = False

    def _mirror_off(self, _step, _word):
        self._mirror.close()
        self._mirror = None

    def _end(self, _step):
        self._reopens = False
        for name in self._lake.tables():
            self._compare_with_mirror("a table differs from DuckDB's", name)
        for name in self._lake.tables() + self._lake.views():
            self._compare_columns_with_mirror(name)
            table = self._lake.table(name)
            if table.row_count() != table.to_arrow([], row_ids=True).num_rows:
                raise ScriptFailure("wrong row_count", f"{name} claims {table.row_count()}")
        if not (verification := self._lake.verify()):
            raise ScriptFailure("verify failed", str(verification))

    def _compare_with_mirror(self, kind, name):
        if self._mirror:
            query = f"FROM {_quoted(name)}"
            _expect_rows(kind, rows_of(self._lake.sql(query)), self._mirror.run(query), subject=name)

    def _compare_columns_with_mirror(self, name):
        if self._mirror:
            query = f"SELECT column_name, column_type FROM (DESCRIBE FROM {_quoted(name)})"
            columns = rows_of(self._lake.sql(query))
            _expect_rows("columns differ from DuckDB's", columns, self._mirror.run(query), ordered=True, subject=name)


def _quoted(name):
    return ".".join('"' + part.replace('"', '""') + '"' for part in name.split("."))


def _holds(text, phrase):
    pattern = ".*".join(re.escape(part.strip()) for part in phrase.split("..."))
    return re.search(rf"(?<!\w){pattern}(?!\w)", text) is not None


def _expect_phrases(step, text):
    for phrase in step.phrases:
        if not _holds(text, phrase):
            raise ScriptFailure("wrong text", f"{phrase!r} is not in\n{text}")


def _expect_rows(kind, actual, expected, *, ordered=False, subject="it"):
    if actual != expected and (ordered or sorted(actual) != sorted(expected)):
        raise ScriptFailure(kind, f"{subject} has {describe_difference(actual, expected)}")
