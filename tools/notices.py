"""Gathers the licence texts of everything that Lakelet bundles or compiles in. THIRD_PARTY.md lists the same."""

import json
import shutil
from pathlib import Path

_CONDA_PACKAGES = (
    "cli11",
    "croaring",
    "fmt",
    "icu",
    "libadbc-driver-manager",
    "libduckdb",
    "libexpat",
    "libzlib",
    "nlohmann_json",
    "tomlplusplus",
    "xxhash",
)
_PROMPT_PACKAGES = ("libedit", "ncurses")
# The AWS SDK is these and the packages named `aws-...`.
_S3_PACKAGES = ("keyutils", "krb5", "libcurl", "libnghttp2", "libpsl", "libssh2", "openssl", "s2n", "zstd")
_POSTGRES_PACKAGES = ("cyrus-sasl", "libpq", "openldap")

# In DuckDB's source package, but not in its library.
_NOT_IN_LIBDUCKDB = {"catch", "imdb", "tpcds", "tpch"}


def collect_notices(prefix: Path) -> None:
    """Fills `prefix/notices` with a folder for each component."""
    notices = prefix / "notices"
    aws_packages = [json.loads(record.read_text())["name"] for record in (prefix / "conda-meta").glob("aws-*.json")]
    for package in (*_CONDA_PACKAGES, *_PROMPT_PACKAGES, *_S3_PACKAGES, *_POSTGRES_PACKAGES, *aws_packages):
        shutil.copytree(_licences(prefix, package), notices / package)

    # libstdc++'s package holds only its exception to the GPL. The linker's package holds the GPL itself.
    shutil.copytree(prefix / "share/licenses/libstdc++", notices / "libstdc++")
    shutil.copy(_licences(prefix, "ld_impl_linux-64") / "COPYING3", notices / "libstdc++")

    # nanoarrow's source package has no licence file. It is Apache Arrow's too, under the same licence as ADBC.
    (notices / "nanoarrow").mkdir()
    shutil.copy(_licences(prefix, "libadbc-driver-manager") / "LICENSE.txt", notices / "nanoarrow")

    for name in ("LICENSE", "NOTICES"):
        for text in (prefix / "duckdb").rglob(name):
            path = text.relative_to(prefix / "duckdb")
            if _NOT_IN_LIBDUCKDB.isdisjoint(path.parts):
                (notices / "libduckdb" / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(text, notices / "libduckdb" / path)


def _licences(prefix: Path, package: str) -> Path:
    (record,) = (prefix / "conda-meta").glob(f"{package}-[0-9]*.json")
    return Path(json.loads(record.read_text())["extracted_package_dir"]) / "info/licenses"
