// A cache may hold a bad download that nobody has checked yet, since ranges are fetched before they are read. A failed
// checksum drops the cached copy, so only a second failure shows that the object itself is damaged.
#pragma once

#include "lakelet/error.h"

namespace lakelet {

/// Calls `read_and_verify`, and once more if it finds damage.
template <class Read>
void with_one_reread(Read read_and_verify) {
  try {
    read_and_verify();
  } catch (const CorruptDataError&) {
    read_and_verify();
  }
}

}  // namespace lakelet
