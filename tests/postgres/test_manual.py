"""docs/postgres.md, on a server as it comes."""

import os

from harness.console import follow
from harness.examples import ROOT, run_examples
from scratch_postgres import start_server
from scratch_project import COMMAND

RESTART = "After the restart"


def test_the_page_leads_from_a_stock_server_to_a_fresh_view(tmp_path, monkeypatch, capsys):
    server = start_server(wal_level="replica")
    try:
        place = {"PGHOST": "localhost", "PGHOSTADDR": "127.0.0.1", "PGPORT": server.port, "PGUSER": "postgres"}
        for name, value in (place | {"PATH": f"{server.programs}:{os.environ['PATH']}"}).items():
            monkeypatch.setenv(name, str(value))
        before, after = (ROOT / "docs/postgres.md").read_text().split(RESTART)
        for text in (before, after):
            (tmp_path / "page.md").write_text(text)
            follow(tmp_path / "page.md", tmp_path, COMMAND)
            server.stop()
            server.start()
        monkeypatch.chdir(tmp_path)
        run_examples("docs/postgres.md", capsys)
    finally:
        server.remove()
