"""Scores each review that is new or was edited."""

import re

import lakelet as ll

PRAISE = {"easy", "fast", "good", "great", "quiet"}
BLAME = {"broke", "loose", "loud", "slow"}


def mood(review: str) -> int:
    """Stands for work that is too dear to repeat, such as a call to a model."""
    return sum((word in PRAISE) - (word in BLAME) for word in re.findall(r"\w+", review.lower()))


@ll.step(reads=["reviews"], writes=["moods"])
def score(run: ll.Run) -> None:
    delta = run.read_delta("reviews")
    scored = [{"id": row["id"], "mood": mood(row["review"])} for row in delta.upserts.records()]
    print(f"scored {len(scored)} reviews")
    if delta.is_full:
        run.merge_table("moods", scored, pk="id")
    else:
        run.upsert_table("moods", scored, pk="id", delete_keys=delta.deletes)
