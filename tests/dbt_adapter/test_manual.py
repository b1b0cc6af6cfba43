"""The examples of docs/dbt.md."""

import os

from harness.console import follow
from scratch_dbt import CHECKOUT, dbt_python, dbt_variables
from scratch_project import COMMAND


def test_the_examples_print_what_the_page_shows(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", dbt_variables() | {"PATH": f"{dbt_python().parent}:{os.environ['PATH']}"})
    follow(CHECKOUT / "docs/dbt.md", tmp_path, COMMAND)
