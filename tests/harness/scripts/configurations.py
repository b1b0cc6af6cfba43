"""The ways to open a lake under which every script must give the same answers."""

import os
from dataclasses import dataclass
from unittest import mock

import lakelet as ll

# Every row is in Parquet and is found through the key index if it can be, and nothing travels in a commit's record.
PARQUET = "record_bytes=0,packed_rows=0,row_group_rows=2,page_rows=3,fragment_rows=8,lookup_rows=0,fetch_rows=0"
# A few rows are enough to split, spill, merge, compact, use threads, plan again and write checkpoints.
TINY = (
    "block_bytes=32,segment_bytes=128,merge_fan_in=2,merge_step_bytes=64,buffer_bytes=64,sort_bytes=256,"
    "image_rows=0,replan_rows=0,checkpoint_commits=3,packed_rows=63,lookup_rows=0,parallel_entries=1,fetch_rows=0"
)


@dataclass(frozen=True)
class Configuration:
    name: str
    tuning: str = ""
    reopens: bool = False
    on_s3: bool = False
    # Each view is sharded by some column, if one will do.
    shards: bool = False
    # The tasks of its refreshes run as on another machine.
    is_remote: bool = False


PLAIN = Configuration("plain")
CONFIGURATIONS = [
    PLAIN,
    Configuration("reopened", reopens=True),
    Configuration("parquet", PARQUET),
    Configuration("tiny", TINY),
]
SHARDED = [
    Configuration("sharded", shards=True),
    Configuration("sharded_tiny", f"{TINY},fragment_rows=2", shards=True),
    Configuration("sharded_remote", "fragment_rows=4", shards=True, is_remote=True),
]
ON_S3 = Configuration("s3", PARQUET, on_s3=True)


def open_tuned(folder, tuning, **options):
    """`tuning` sets the sizes of src/base/tuning.h."""
    with mock.patch.dict(os.environ, LAKELET_TUNING=tuning):
        return ll.open(folder, **options)
