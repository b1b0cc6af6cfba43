"""Copies of the shared libraries that Lakelet needs, changed so that they never mix with other copies.

A process loads one library for each name. Python may already hold an older libstdc++, or another libduckdb, when
Lakelet is imported. Every build links these copies, so what the tests run is what a wheel ships.
"""

import struct
import subprocess
from pathlib import Path

_LINKED = ("aws-cpp-sdk-s3", "duckdb", "edit", "expat", "fmt", "pq", "roaring", "stdc++", "z")
# Unwinding works only if the whole process uses one copy.
_FROM_THE_SYSTEM = "libgcc_s.so.1"

_SHT_DYNSYM = 11
_STB_WEAK = 2
_STB_GNU_UNIQUE = 10


def make_private_libraries(prefix: Path) -> None:
    """Fills `prefix/private` with `libduckdb-lakelet.so` and so on, which find each other in their own folder."""

    def patchelf(*arguments: str | Path) -> str:
        return subprocess.check_output([prefix / "bin/patchelf", *arguments], text=True).strip()

    # What Lakelet links, and all that those libraries need, each under the name that the loader asks for.
    private_names: dict[str, str] = {}
    waiting = [patchelf("--print-soname", prefix / f"lib/lib{name}.so") for name in _LINKED]
    while waiting:
        soname = waiting.pop()
        if soname not in private_names and soname != _FROM_THE_SYSTEM and (prefix / "lib" / soname).exists():
            private_names[soname] = f"{soname.partition('.so')[0]}-lakelet.so"
            waiting += patchelf("--print-needed", prefix / "lib" / soname).split()

    (prefix / "private").mkdir()
    for soname, name in private_names.items():
        original, copy = prefix / "lib" / soname, prefix / "private" / name
        subprocess.run([prefix / "bin/x86_64-conda-linux-gnu-strip", "--strip-debug", "-o", copy, original], check=True)
        _weaken_unique_symbols(copy)
        patchelf("--set-soname", name, copy)
        for needed in patchelf("--print-needed", copy).split():
            if needed in private_names:
                patchelf("--replace-needed", needed, private_names[needed], copy)
        # An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH.
        patchelf("--force-rpath", "--set-rpath", "$ORIGIN", copy)


def _weaken_unique_symbols(library: Path) -> None:
    """The loader shares a "unique" symbol across the whole process, whatever its library's name.

    Two copies of libstdc++ would then share some of the numbers of their locale facets but not the others, and
    crash on formatting a number.
    """
    image = bytearray(library.read_bytes())
    (section_table,) = struct.unpack_from("<Q", image, 0x28)
    header_size, section_count = struct.unpack_from("<HH", image, 0x3A)
    for header in range(section_table, section_table + section_count * header_size, header_size):
        kind, start, size, symbol_size = struct.unpack_from("<4xI16xQQ16xQ", image, header)
        if kind != _SHT_DYNSYM:
            continue
        for info in range(start + 4, start + size, symbol_size):
            if image[info] >> 4 == _STB_GNU_UNIQUE:
                image[info] = _STB_WEAK << 4 | image[info] & 0xF
    library.write_bytes(image)
