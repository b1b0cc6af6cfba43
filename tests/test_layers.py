"""Each folder of src/ includes and calls only those that it is built on."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
ENGINE = [
    "base",
    "store",
    "columnar",
    "formats",
    "index",
    "table",
    "catalog",
    "query",
    "editing",
    "upkeep",
    "plan",
    "dataflow",
    "views",
    "connectors",
    "sources",
    "sinks",
    "commands",
    "steps",
    "api",
    "project",
]
ALLOWED = {layer: ENGINE[: position + 1] for position, layer in enumerate(ENGINE)} | {
    "cli": ["cli"],
    "adbc": ["adbc"],
    "python": ["adbc", "cli", "python"],
}


def sources(folder):
    files = [file for file in (CHECKOUT / folder).rglob("*") if file.suffix in (".h", ".cpp")]
    assert files
    return files


def includes(file):
    """Gives each include with its opening quote or bracket."""
    return re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', file.read_text(), flags=re.MULTILINE)


def test_every_folder_is_a_known_layer():
    assert {path.name for path in (CHECKOUT / "src").iterdir()} == set(ALLOWED)


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_includes_only_those_it_is_built_on(layer):
    offences = [
        f"{file.name} includes {header}"
        for file in sources(f"src/{layer}")
        for quote, header in includes(file)
        if quote == '"' or header.partition("/")[0] in ALLOWED
        if header.partition("/")[0] not in [*ALLOWED[layer], "lakelet"] or ".." in header
    ]
    assert offences == []


def symbols(object_file, *options):
    nm = CHECKOUT / "build/toolchain/bin/x86_64-conda-linux-gnu-nm"
    listing = subprocess.check_output([nm, "--demangle", "--extern-only", *options, object_file], text=True)
    # Inline functions and templates are weak symbols, of which any object may have a copy.
    return re.findall(r"^\w* +[UTDBR] (.+)", listing, flags=re.MULTILINE)


def test_a_layer_calls_only_those_it_is_built_on():
    """The includes alone would not show a call through a public header."""
    objects = {
        Path(entry["directory"], entry["output"]): found[1]
        for entry in json.loads((CHECKOUT / "build/cmake/compile_commands.json").read_text())
        if (found := re.search(r"engine\.dir/(?:batches/)?src/(\w+)/", entry["output"]))
    }
    homes = {symbol: layer for file, layer in objects.items() for symbol in symbols(file, "--defined-only")}
    calls = {
        (layer, homes[symbol], symbol)
        for file, layer in objects.items()
        for symbol in symbols(file, "--undefined-only")
        if symbol in homes
    }
    assert {caller for caller, _, _ in calls} >= set(ENGINE[1:])
    assert sorted(call for call in calls if call[1] not in ALLOWED[call[0]]) == []


def test_no_folder_is_a_heap():
    modules = defaultdict(set)
    for folder in ("src", "python", "tests"):
        for file in (CHECKOUT / folder).rglob("*"):
            if file.suffix in (".h", ".cpp", ".py", ".pyi", ".test"):
                modules[file.parent].add(file.stem)
    assert {folder: len(names) for folder, names in modules.items() if len(names) > 25} == {}


@pytest.mark.parametrize("folder", ["include", "src/adbc", "src/cli", "src/python"])
def test_the_public_api_and_its_fronts_show_no_duckdb_type(folder):
    comments_and_sql = re.compile(r'//.*|R"\([\s\S]*?\)"')
    code = {file.name: comments_and_sql.sub("", file.read_text()) for file in sources(folder)}
    assert [name for name, text in code.items() if re.search(r"\bduckdb(\b|_)", text)] == []


def test_public_headers_need_only_each_other_and_the_standard_library():
    headers = {header for file in sources("include") for _, header in includes(file)}
    assert [header for header in headers if not re.fullmatch(r"lakelet/\w+\.h|\w+|std\w+\.h", header)] == []


def test_there_is_one_way_to_commit():
    """Upkeep alone publishes by itself, since it changes no row."""
    calls = re.compile(r"session_?(\.|->)publish\(|(?<!ptr )\bwrite_sinks\(")
    files = {file for layer in ENGINE if layer != "upkeep" for file in sources(f"src/{layer}")}
    assert [file.name for file in files if calls.search(file.read_text())] == ["commit.cpp"]


def test_no_two_types_share_a_name():
    """The linker would take one's functions for the other's without a word."""
    places = defaultdict(list)
    for file in [*sources("include"), *(file for layer in ENGINE for file in sources(f"src/{layer}"))]:
        code = re.sub(r"^namespace \{$.*?^\}  // namespace$", "", file.read_text(), flags=re.MULTILINE | re.DOTALL)
        for name in re.findall(r"^(?:struct|class|enum class) (\w+)(?: final)?(?: :.*)? \{", code, flags=re.MULTILINE):
            places[name].append(file.name)
    assert "Lake" in places
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
