"""Payloads that are too large for a column. Each is stored by itself, and a row holds a reference to it."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

from lakelet import _core
from lakelet._arguments import at_least
from lakelet.errors import InvalidInputError

if TYPE_CHECKING:
    import pyarrow as pa

ByteStream: TypeAlias = BinaryIO | bytes | Iterable[bytes]

_MEMBERS = ("blob_key", "size", "media_type", "digest")
_PIECE_BYTES = 1 << 20


def blob_type() -> pa.DataType:
    """Gives the type of a column that holds blobs. It can also be a part of a list, a struct or a map."""
    import pyarrow as pa

    return pa.struct([(name, pa.int64() if name == "size" else pa.string()) for name in _MEMBERS])


class Blob(dict[str, Any]):
    """A value of `blob_type()`. A row gives it back as a plain dict, which serves just as well.

    A new blob is safe from garbage collection while this object lives, and then while a row holds it.
    """

    def __init__(self, blob: _core.Blob) -> None:
        super().__init__({name: getattr(blob, name) for name in _MEMBERS})
        self._blob = blob

    @property
    def size(self) -> int:
        """The blob's size in bytes."""
        return self._blob.size

    @property
    def media_type(self) -> str:
        """The media type that the blob was written with."""
        return self._blob.media_type

    @property
    def digest(self) -> str:
        """The name of the hash, a colon, and the hash in hex."""
        return self._blob.digest

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_mapping, (dict(self),)


def write_blob(table: _core.Table, media_type: str, max_bytes: int, stream: ByteStream) -> Blob:
    """Raises what the stream raises."""
    source = _Source(stream)
    try:
        return Blob(_core.write_blob(table, media_type, min(at_least(0, max_bytes, "max_bytes"), 2**63), source.read))
    except BaseException as error:
        raise (source.failure or error) from None


def stat_blob(table: _core.Table, blob: Mapping[str, Any]) -> Blob:
    """Reads none of its bytes."""
    return Blob(_core.stat_blob(table, _from_mapping(blob)._blob))


def read_blob(table: _core.Table, blob: Mapping[str, Any], span: tuple[int, int] | None) -> BinaryIO:
    """Gives a stream that cannot seek."""
    reference = _from_mapping(blob)
    if span is not None and (not isinstance(span, tuple | list) or len(span) != 2):
        raise InvalidInputError(f"range is {span!r}", "give the pair (start, end)")
    start, end = (0, reference.size) if span is None else span
    stream = _core.read_blob(table, reference._blob, at_least(0, start, "start"), at_least(0, end, "end"))
    return io.BufferedReader(_Reader(stream), _PIECE_BYTES)


def _from_mapping(blob: Any) -> Blob:
    members = blob.as_py() if hasattr(blob, "as_py") else blob
    try:
        return Blob(_core.Blob(*(members[name] for name in _MEMBERS)))
    except (KeyError, TypeError):
        raise InvalidInputError(f"{blob!r:.80} is not a blob", "give what write_blob gave, or a row's value") from None


class _Source:
    """Gives any kind of stream in pieces of at most the size that is asked for."""

    def __init__(self, stream: Any) -> None:
        if isinstance(stream, str) or not (hasattr(stream, "read") or isinstance(stream, Iterable)):
            hint = "give bytes, a file opened in binary mode, or an iterable of bytes"
            raise InvalidInputError(f"a {type(stream).__name__} is not a stream of bytes", hint)
        self.failure: BaseException | None = None
        self._file = stream if hasattr(stream, "read") else None
        is_whole = isinstance(stream, bytes | bytearray | memoryview)
        self._pieces: Iterator[Any] = iter([stream] if is_whole else () if self._file is not None else stream)
        self._rest = memoryview(b"")

    def read(self, size: int) -> bytes | None:
        try:
            while not self._rest and (piece := self._next(size)) is not None:
                self._rest = piece
        except BaseException as error:
            self.failure = error
            return None
        given, self._rest = self._rest[:size], self._rest[size:]
        return bytes(given)

    def _next(self, size: int) -> memoryview | None:
        end = object()
        piece = self._file.read(size) if self._file is not None else next(self._pieces, end)
        if piece is end or (self._file is not None and piece == b""):
            return None
        if not isinstance(piece, bytes | bytearray | memoryview):
            raise InvalidInputError(
                f"the stream gave a {type(piece).__name__}", "give bytes; open a file in binary mode"
            )
        return memoryview(piece).cast("B")


class _Reader(io.RawIOBase):
    def __init__(self, stream: _core.BlobStream) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._stream.read(min(len(buffer), _PIECE_BYTES))
        buffer[: len(piece)] = piece
        return len(piece)
