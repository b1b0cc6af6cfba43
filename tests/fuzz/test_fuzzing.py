"""Runs each `*_fuzz.cpp` under ASan and UBSan, for ten minutes or `LAKELET_FUZZ_SECONDS`."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fuzz import seeds
from harness.sanitizers import run_sanitized

TARGETS = sorted(path.stem.removesuffix("_fuzz") for path in Path(__file__).parent.glob("*_fuzz.cpp"))
SECONDS = int(os.environ.get("LAKELET_FUZZ_SECONDS", "600"))


def fuzz(target, folder):
    corpus = folder / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(getattr(seeds, target)(folder)):
        (corpus / str(number)).write_bytes(seed)
    options = [f"-max_total_time={SECONDS}", "-timeout=30", "-malloc_limit_mb=256", "-rss_limit_mb=4096"]
    return run_sanitized("address", f"{target}_fuzz", *options, f"-artifact_prefix={folder}/", corpus)


@pytest.fixture(scope="module")
def outcomes(request, tmp_path_factory):
    """Those of the selected targets, which run side by side."""
    targets = [item.callspec.params["target"] for item in request.session.items if item.path == request.path]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield {target: pool.submit(fuzz, target, tmp_path_factory.mktemp(target)) for target in targets}


@pytest.mark.long
@pytest.mark.parametrize("target", TARGETS)
def test_finds_nothing(outcomes, target):
    outcome = outcomes[target].result()
    assert outcome.returncode == 0, outcome.stdout[-8000:]
    print(target, re.search(r"#\d+\s+DONE.*", outcome.stdout)[0])
