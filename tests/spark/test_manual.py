"""The examples of docs/spark.md."""

from harness.examples import run_examples


def test_the_examples_print_what_the_page_shows(spark, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_examples("docs/spark.md", capsys)
