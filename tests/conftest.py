"""Collects each script of a `*.test` file as one test for each configuration, and runs some suites on S3 too."""

import signal
import zlib

import pytest

import lakelet as ll
from harness.s3.server import keep_off_the_network, s3_server
from harness.scripts.configurations import CONFIGURATIONS, ON_S3, SHARDED
from harness.scripts.runner import ScriptFailure, run_script
from harness.scripts.script import parse_scripts
from scratch_postgres import ScratchDatabase, keep_libpq_at_home, shared_server
from scratch_project import ScratchProject

keep_off_the_network()
keep_libpq_at_home()
# A shell's background job ignores Ctrl-C, and so would every process that the tests of Ctrl-C start.
signal.signal(signal.SIGINT, signal.default_int_handler)

SUITES_ON_S3 = {"table", "editing", "views", "steps", "formats", "sources", "sinks", "connectors"}
SUITES_ON_S3 |= {"edits", "failures", "checks"}
# `make test` runs one in so many of them there, and `make test-long` the others.
S3_SAMPLE = 10
# The time limits of one test with its fixtures, which may have to install Spark or build with a sanitizer.
TEST_SECONDS = 900
LONG_TEST_SECONDS = 3 * 3600

pytest.register_assert_rewrite("scratch_postgres_shop")


@pytest.fixture
def s3(monkeypatch):
    """The server, which the AWS_* variables then lead to."""
    for name, value in s3_server().variables().items():
        monkeypatch.setenv(name, value)
    return s3_server()


@pytest.fixture
def lake_uri(request, tmp_path):
    on_s3 = getattr(request, "param", "disk") == "s3"
    return f"{request.getfixturevalue('s3').new_folder()}/lake" if on_s3 else tmp_path / "lake"


@pytest.fixture
def lake(lake_uri):
    with ll.open(lake_uri) as opened:
        yield opened


@pytest.fixture
def project(tmp_path):
    return ScratchProject(tmp_path / "project")


@pytest.fixture
def pg():
    """An empty database of PostgreSQL."""
    database = ScratchDatabase(shared_server())
    yield database
    database.drop()


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    runs_on_s3 = test.path.parent.name in SUITES_ON_S3 and not test.get_closest_marker("on_disk")
    if runs_on_s3 and "lake_uri" in metafunc.fixturenames:
        metafunc.parametrize("lake_uri", ["disk", pytest.param("s3", marks=pytest.mark.on_s3)], indirect=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("on_s3") and zlib.crc32(item.nodeid.encode()) % S3_SAMPLE != 0:
            item.add_marker("long")
        item.add_marker(pytest.mark.timeout(LONG_TEST_SECONDS if item.get_closest_marker("long") else TEST_SECONDS))
        # Tests that share a costly fixture run in one process: those of a file, and all those of Spark.
        item.add_marker(pytest.mark.xdist_group("spark" if item.path.parent.name == "spark" else item.path.stem))


def pytest_collect_file(parent, file_path):
    return ScriptFile.from_parent(parent, path=file_path) if file_path.suffix == ".test" else None


class ScriptFile(pytest.File):
    def collect(self):
        for script in parse_scripts(self.path.read_text(encoding="utf-8")):
            for configuration in [*CONFIGURATIONS, ON_S3, *(SHARDED if self.path.parent.name == "dataflow" else [])]:
                name = f"{script.title.replace(' ', '_')}[{configuration.name}]"
                yield ScriptItem.from_parent(self, name=name, script=script, configuration=configuration)


class ScriptItem(pytest.Item):
    def __init__(self, *, script, configuration, **arguments):
        super().__init__(**arguments)
        self.script = script
        self.configuration = configuration
        if configuration.on_s3:
            self.add_marker("on_s3")

    def runtest(self):
        run_script(self.script, self.configuration)

    def repr_failure(self, excinfo, style=None):
        if isinstance(excinfo.value, ScriptFailure):
            return f"{self.location[0]}:{excinfo.value.step.line}: {excinfo.value}"
        return super().repr_failure(excinfo, style)

    def reportinfo(self):
        return self.path, self.script.steps[0].line - 1, self.name
