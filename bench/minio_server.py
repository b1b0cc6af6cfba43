"""A MinIO on loopback, for the benchmark and the tests."""

import atexit
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from pyarrow import fs

BUCKET = "tests"
_INSTALLER = Path(__file__).resolve().parents[1] / "tools/minio.py"


def reserve_port() -> socket.socket:
    """Gives a socket that holds a port of loopback, and refuses every connection to it."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


def keep_off_the_network() -> None:
    """Whatever a caller forgets to set up, no S3 client finds the user's account, or any server."""
    holder, folder = reserve_port(), tempfile.mkdtemp(prefix="lakelet-s3-")
    atexit.register(holder.close)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name in [name for name in os.environ if name.startswith(("AWS_", "LAKELET_S3_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{holder.getsockname()[1]}",
        AWS_CONFIG_FILE=f"{folder}/config",
        AWS_SHARED_CREDENTIALS_FILE=f"{folder}/credentials",
        LAKELET_S3_CACHE_FOLDER=f"{folder}/cache",
        no_proxy=f"127.0.0.1,{os.environ.get('no_proxy', '')}",
    )


class S3Server:
    """Its objects lie in a new folder in `parent`, which is by default the system's temporary folder."""

    def __init__(self, parent: Path | None = None) -> None:
        program = subprocess.check_output([sys.executable, _INSTALLER], text=True).strip()
        with reserve_port() as holder:
            self.port: int = holder.getsockname()[1]
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.key, self.secret = "tester", secrets.token_hex(16)
        self._folder = Path(tempfile.mkdtemp(prefix="lakelet-minio-", dir=parent))
        settings = {
            "HOME": str(self._folder),
            "MINIO_ROOT_USER": self.key,
            "MINIO_ROOT_PASSWORD": self.secret,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_SCANNER_SPEED": "slowest",
        }
        command = [program, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", str(self._folder / "data")]
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(command, env=settings, stdout=log, stderr=log, start_new_session=True)
        atexit.register(self.close)
        # Another client than ours, which takes "bucket/key".
        self.files = fs.S3FileSystem(
            access_key=self.key,
            secret_key=self.secret,
            region="us-east-1",
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
        )
        self._create_bucket()

    def _create_bucket(self) -> None:
        deadline = time.monotonic() + 120
        while True:
            try:
                self.files.create_dir(BUCKET)
                return
            except OSError as error:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"MinIO did not start: {(self._folder / 'log').read_text()}") from error
                time.sleep(0.1)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def variables(self) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }

    def options(self) -> dict[str, str]:
        return {"endpoint_url": self.endpoint, "access_key_id": self.key, "secret_access_key": self.secret}

    def new_folder(self) -> str:
        return f"s3://{BUCKET}/{uuid.uuid4().hex}"

    def write(self, uri: str, data: str | bytes) -> None:
        with self.files.open_output_stream(uri.removeprefix("s3://"), compression=None) as stream:
            stream.write(data.encode() if isinstance(data, str) else data)

    def read(self, uri: str) -> bytes:
        with self.files.open_input_file(uri.removeprefix("s3://")) as stream:
            return bytes(stream.read())

    def delete(self, uri: str) -> None:
        self.files.delete_file(uri.removeprefix("s3://"))

    def objects(self, uri: str) -> list[str]:
        """Gives the addresses of all the objects under a folder."""
        selector = fs.FileSelector(uri.removeprefix("s3://"), allow_not_found=True, recursive=True)
        return sorted(f"s3://{found.path}" for found in self.files.get_file_info(selector) if found.is_file)
