"""What a piece of work asks of the store."""

from dataclasses import astuple

import lakelet as ll


def cost_of(lake, work):
    """Gives the StoreCounts of `work()` alone, and its result."""
    before = astuple(lake.store_counts())
    result = work()
    after = astuple(lake.store_counts())
    return ll.StoreCounts(*(end - start for start, end in zip(before, after, strict=True))), result
