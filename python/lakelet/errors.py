"""The errors that Lakelet raises, sorted by what the caller should do next."""


class LakeletError(Exception):
    """The message names the thing at fault; `hint` says what to do about it."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint
        if hint:
            self.__notes__ = [f"hint: {hint}"]  # Tracebacks show these from Python 3.11 on.


class InvalidInputError(LakeletError, ValueError):
    """Fix the input."""


class DeltaError(InvalidInputError):
    """A change does not fit the table that it is applied to."""


class CheckError(InvalidInputError):
    """Rows fail a check."""


class ConstraintError(InvalidInputError):
    """A row has a primary key that is taken, or a NULL where none is allowed."""


class LateRowError(InvalidInputError):
    """A row came later than its view allows."""


class LimitError(InvalidInputError):
    """The work exceeds a limit, such as `memory_limit`."""


class NotFoundError(LakeletError):
    """Fix the name, or wait."""


class MissingSourceAsset(NotFoundError, FileNotFoundError):
    """An input does not exist yet."""


class ConflictError(LakeletError):
    """Another commit changed the same thing first. Retry."""


class ConcurrentWriteError(ConflictError):
    """Another writer got there first. Retry."""


class AmbiguousCommitError(LakeletError):
    """The commit may or may not have happened. Its files are kept, and `recover_write` takes `receipt`."""

    receipt: str = ""


class StorageError(LakeletError, OSError):
    """The storage refused a read or a write. Repair it."""


class CorruptDataError(LakeletError):
    """Stored bytes are not what was written. Repair the storage."""


class GarbageCollectionAborted(LakeletError):
    """Metadata was unreadable, so nothing was deleted. Repair the storage."""


class UnsupportedError(LakeletError):
    """Do it another way, or upgrade."""


class CancelledError(LakeletError):
    """The call was stopped, and what it had not committed is gone. Ctrl-C raises KeyboardInterrupt instead."""


class UnusedDraftWarning(UserWarning):
    """A write gave a draft that was never looked at, written to or committed, and so had no effect."""


def _to_text(error: LakeletError) -> str:
    """Describes an error as Lakelet's Arrow streams do."""
    return f"{type(error).__name__}: {error}\nhint: {error.hint}"


def _from_stream(text: str) -> LakeletError:
    """Rebuilds the error that one of Lakelet's Arrow streams describes by its class, message and hint."""
    report, has_hint, hint = text.rpartition("\nhint: ")
    if not has_hint:
        report, hint = text, ""
    name, _, message = report.partition(": ")
    error_class = globals().get(name)
    if isinstance(error_class, type) and issubclass(error_class, LakeletError):
        return error_class(message, hint.strip())
    return LakeletError(report, hint.strip())
