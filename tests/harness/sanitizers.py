"""Builds and runs C++ programs with the sanitizers: "address", which includes undefined behaviour, or "thread"."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
SUPPRESSIONS = Path(__file__).with_name("tsan.supp")
OPTIONS = {
    "ASAN_OPTIONS": "detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    # DuckDB's own locks are partly atomics that TSan cannot see, so what it allocates and frees would look like races.
    "TSAN_OPTIONS": f"halt_on_error=1 ignore_noninstrumented_modules=1 suppressions={SUPPRESSIONS}",
}


def run_sanitized(sanitizer, program, *arguments, **variables):
    subprocess.run([sys.executable, CHECKOUT / "tools/build.py", f"--sanitize={sanitizer}", program], check=True)
    folder = CHECKOUT / "build" / sanitizer
    symbolizer = f" external_symbolizer_path={folder / 'addr2line'}"
    return subprocess.run(
        [folder / "bin" / program, *arguments],
        env=os.environ | {name: options + symbolizer for name, options in OPTIONS.items()} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
