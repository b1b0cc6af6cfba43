"""A dbt project in a temporary folder. dbt runs in its own environment, with this checkout's adapter."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import lakelet as ll

CHECKOUT = Path(__file__).resolve().parents[1]

# Importing dbt takes longer than most commands, so one process runs them all.
SERVE = """
import json, os, sys
from dbt.cli.main import dbtRunner
from dbt_common.tests import enable_test_caching

# dbt-duckdb is installed here as a peer, but the adapter must do without it.
if sys.argv[1] == "lakelet":
    sys.modules["dbt.adapters.duckdb"] = sys.modules["duckdb"] = None
enable_test_caching()
answers, sys.stdout = sys.stdout, sys.stderr
for line in sys.stdin:
    folder, arguments = json.loads(line)
    os.chdir(folder)
    log = []
    outcome = dbtRunner(callbacks=[lambda event: log.append((event.info.level, event.info.msg))]).invoke(arguments)
    shown = "\\n".join([text for level, text in log if level != "debug"] + [str(outcome.exception or "")])
    print(json.dumps([outcome.success, shown]), file=answers, flush=True)
"""


@functools.cache
def dbt_python():
    return Path(subprocess.check_output([sys.executable, CHECKOUT / "tools/peers.py", "dbt"], text=True).strip())


def dbt_variables():
    packages = os.pathsep.join(str(CHECKOUT / folder) for folder in ("build/cmake/python", "python"))
    ours = {"PYTHONPATH": packages, "DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    ours |= {"DBT_VERSION_CHECK": "false", "DBT_USE_COLORS": "false"}
    return {name: value for name, value in os.environ.items() if not name.startswith("DBT_")} | ours


def start_dbt(adapter="lakelet"):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([dbt_python(), "-c", SERVE, adapter], env=dbt_variables(), text=True, **pipes)


def name_of(unique_id):
    """A unit test's name follows its model's, and a generic test's is followed by a hash."""
    return unique_id.split(".")[3 if unique_id.startswith("unit_test") else 2]


class ScratchDbt:
    def __init__(self, folder, process):
        self.folder = folder
        self.process = process
        self.write({"dbt_project.yml": {"name": "shop", "profile": "shop"}})
        self.set_profile()

    def set_profile(self, **keys):
        output = {"type": "lakelet", "path": "shop.lake", "threads": 4} | keys
        self.write({"profiles.yml": {"shop": {"target": "dev", "outputs": {"dev": output}}}})

    def write(self, files):
        """Takes text, bytes, or the value of a YAML file. None removes a file."""
        for name, content in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                content = json.dumps(content) if isinstance(content, dict) else content
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def run(self, *arguments, succeeds=True):
        """Gives the log, and each node's result by its name, with the fields of its adapter_response."""
        results = self.folder / "target/run_results.json"
        results.unlink(missing_ok=True)
        quiet = ["--log-level=none", "--log-level-file=none"]
        print(json.dumps([str(self.folder), [*arguments, *quiet]]), file=self.process.stdin, flush=True)
        success, log = json.loads(self.process.stdout.readline())
        assert success == succeeds, log
        nodes = json.loads(results.read_text())["results"] if results.exists() else []
        by_name = {name_of(node["unique_id"]): SimpleNamespace(**node, **node["adapter_response"]) for node in nodes}
        return by_name, log

    def open(self, **options):
        return ll.open(self.folder / "shop.lake", **options)

    def sql(self, text):
        with self.open() as lake:
            return [tuple(row.values()) for row in lake.sql(text).records()]
