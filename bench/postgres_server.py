"""A PostgreSQL server of its own on loopback, for the benchmark and the tests."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

_INSTALLER = Path(__file__).resolve().parents[1] / "tools/postgres.py"


@cache
def installed_programs() -> Path:
    return Path(subprocess.check_output([sys.executable, _INSTALLER], text=True).strip())


def _as_server_user() -> dict[str, Any]:
    """The server refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class PostgresServer:
    """Its superuser is `postgres`, who needs no password. `settings` are those of postgresql.conf."""

    def __init__(self, programs: Path | None = None, **settings: object) -> None:
        self.programs = programs or installed_programs()
        self.folder = Path(tempfile.mkdtemp(prefix="lakelet-postgres-"))
        self.data = self.folder / "data"
        self._user = _as_server_user()
        if self._user:
            shutil.chown(self.folder, self._user["user"], self._user["group"])
        with socket.socket() as holder:
            holder.bind(("127.0.0.1", 0))
            self.port = holder.getsockname()[1]
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", self.data, *options],
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **self._user,
        )
        place = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in (place | settings).items())
        self.start()

    def connection(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"host=127.0.0.1 port={self.port} dbname={database} user={user}"

    def start(self) -> None:
        with (self.folder / "log").open("a") as log:
            command = [str(self.programs / "postgres"), "-D", str(self.data)]
            self._process = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True, **self._user
            )
        deadline = time.monotonic() + 120
        while subprocess.call([self.programs / "pg_isready", "--quiet", "--dbname", self.connection()]) != 0:
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"PostgreSQL did not start: {(self.folder / 'log').read_text()}")
            time.sleep(0.02)

    def stop(self, *, crash: bool = False) -> None:
        """With `crash`, the server writes nothing more, and recovers from its log when it starts again."""
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait()

    def remove(self) -> None:
        self.stop(crash=True)
        shutil.rmtree(self.folder, ignore_errors=True)
