"""Collects each script of a `*.test` file as one test for each configuration."""

import pytest

import lakelet as ll
from harness.configurations import CONFIGURATIONS
from harness.runner import ScriptFailure, run_script
from harness.script import parse_scripts


@pytest.fixture
def lake(tmp_path):
    with ll.open(tmp_path / "lake") as opened:
        yield opened


def pytest_collect_file(parent, file_path):
    return ScriptFile.from_parent(parent, path=file_path) if file_path.suffix == ".test" else None


class ScriptFile(pytest.File):
    def collect(self):
        for script in parse_scripts(self.path.read_text(encoding="utf-8")):
            for configuration in CONFIGURATIONS:
                name = f"{script.title.replace(' ', '_')}[{configuration.name}]"
                yield ScriptItem.from_parent(self, name=name, script=script, configuration=configuration)


class ScriptItem(pytest.Item):
    def __init__(self, *, script, configuration, **arguments):
        super().__init__(**arguments)
        self.script = script
        self.configuration = configuration

    def runtest(self):
        run_script(self.script, self.configuration)

    def repr_failure(self, excinfo, style=None):
        if isinstance(excinfo.value, ScriptFailure):
            return f"{self.location[0]}:{excinfo.value.step.line}: {excinfo.value}"
        return super().repr_failure(excinfo, style)

    def reportinfo(self):
        return self.path, self.script.steps[0].line - 1, self.name
