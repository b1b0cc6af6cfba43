"""Gives the errors that arise in Python the form of the driver's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from adbc_driver_manager import AdbcStatusCode, DataError, ProgrammingError

from lakelet.errors import LakeletError

_STATUS = {DataError: AdbcStatusCode.INVALID_DATA, ProgrammingError: AdbcStatusCode.INVALID_ARGUMENT}


@contextmanager
def raising(kind: type[DataError] | type[ProgrammingError]) -> Iterator[None]:
    """Turns a LakeletError into an error of PEP 249."""
    try:
        yield
    except LakeletError as error:
        status = _STATUS[kind]
        # The driver manager gives the keys as bytes, though it declares them as text.
        details: Any = [(b"lakelet.class", type(error).__name__.encode()), (b"lakelet.hint", error.hint.encode())]
        raise kind(f"{status.name}: {error}\nhint: {error.hint}", status_code=status, details=details) from error


def misuse(message: str, hint: str) -> ProgrammingError:
    """Gives the error for a call that the state of a cursor or a connection does not allow."""
    return ProgrammingError(f"INVALID_STATE: {message}\nhint: {hint}", status_code=AdbcStatusCode.INVALID_STATE)
