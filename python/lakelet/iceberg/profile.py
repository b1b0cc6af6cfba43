"""Makes pyiceberg sign for S3 with the profile that Lakelet itself would use.

Its usual FileIO ignores `s3.profile-name`, and goes on to the machine's role if `AWS_PROFILE` gives nothing.
"""

from __future__ import annotations

import copy
import os
import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from pyarrow.fs import FileSystem
from pyiceberg.catalog import Catalog
from pyiceberg.io.pyarrow import PyArrowFileIO

from lakelet import _core

# A role's credentials last for 15 minutes, and PyArrow does not renew those that it is given.
_RENEWAL_SECONDS = 300


class ProfileFileIO(PyArrowFileIO):  # type: ignore[misc]
    """pyiceberg makes one for each table that it loads, by the name in `py-io-impl`."""

    def __init__(self, properties: dict[str, Any]) -> None:
        super().__init__(properties)
        self._signing: Callable[[int], PyArrowFileIO] = lru_cache(maxsize=1)(self._with_credentials)
        self._usual = PyArrowFileIO(properties)
        self.fs_by_scheme = self._file_system

    def __reduce__(self) -> tuple[type[ProfileFileIO], tuple[dict[str, Any]]]:
        return type(self), (dict(self.properties),)

    def _file_system(self, scheme: str, netloc: str | None = None) -> FileSystem:
        if scheme not in ("s3", "s3a", "s3n") or _has_own_identity(self.properties):
            return self._usual.fs_by_scheme(scheme, netloc)
        return self._signing(int(time.monotonic() // _RENEWAL_SECONDS)).fs_by_scheme(scheme, netloc)

    def _with_credentials(self, _period: int) -> PyArrowFileIO:
        name = _profile_in(self.properties)
        credentials = _core.profile_credentials({"profile": name} if name else {})
        keys = ("s3.access-key-id", "s3.secret-access-key", "s3.session-token")
        signing = {key: value for key, value in zip(keys, credentials, strict=False) if value}
        return PyArrowFileIO({**self.properties, **signing})


def signing_with_profile(catalog: Catalog) -> Catalog:
    """Gives the catalog itself unless a profile is named. A user's object is not changed."""
    is_named = _profile_in(catalog.properties) or os.environ.get("AWS_PROFILE") or os.environ.get("AWS_DEFAULT_PROFILE")
    if not is_named or "py-io-impl" in catalog.properties:
        return catalog
    signing = copy.copy(catalog)
    signing.properties = {**catalog.properties, "py-io-impl": f"{__name__}.{ProfileFileIO.__name__}"}
    return signing


def _profile_in(properties: Mapping[str, Any]) -> str | None:
    name = properties.get("s3.profile-name") or properties.get("client.profile-name")
    return str(name) if name else None


def _has_own_identity(properties: Mapping[str, Any]) -> bool:
    """A REST catalog may hand out keys with each table."""
    keys = ("s3.access-key-id", "client.access-key-id", "s3.role-arn", "client.role-arn")
    return any(map(properties.get, keys)) or str(properties.get("s3.anonymous")).lower() in ("true", "1")
