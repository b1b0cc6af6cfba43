"""The examples of the manual. Those of docs/spark.md run with the tests of Spark."""

import pytest

from harness.examples import run_examples

PAGES = ["tables", "values", "views", "checks", "sql", "steps", "sources-and-sinks", "delta", "iceberg", "s3"]
PAGES += ["indexes", "connecting"]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys, s3):
    s3.files.create_dir("shop")
    monkeypatch.chdir(tmp_path)
    run_examples(page, capsys)
