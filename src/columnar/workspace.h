// What one call needs to read and write a lake's data. It owns none of it.
#pragma once

#include "base/cache.h"
#include "base/concurrency/cancellation.h"
#include "base/concurrency/threads.h"
#include "base/memory_budget.h"
#include "base/tuning.h"
#include "store/staging.h"

namespace duckdb {
class ClientContext;
}

namespace lakelet {

/// The part of a Workspace that sorting needs. Code that has no lake can supply it too.
struct SortResources {
  Cache& cache;
  Threads& threads;
  Cancellation& cancellation;
  const Tuning& tuning;
  /// The budget that buffers count against. If it is null, only the sizes in `tuning` limit them.
  MemoryBudget* memory = nullptr;
  /// Where runs are written and read: the lake's staging, or a temporary file for work that makes many short-lived
  /// ones. It may be null for a sort that writes no run.
  Extents* runs = nullptr;
};

struct Workspace : SortResources {
  duckdb::ClientContext& context;
  Staging& staging;
  /// How many workspaces like this one are in use side by side. They divide the memory that `memory` does not count.
  std::size_t lanes = 1;

  /// The lake's `memory_limit`.
  std::size_t memory_limit_bytes() const;
};

}  // namespace lakelet
