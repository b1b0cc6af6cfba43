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

struct Workspace {
  duckdb::ClientContext& context;
  Staging& staging;
  Cache& cache;
  MemoryBudget& memory;
  Threads& threads;
  Cancellation& cancellation;
  const Tuning& tuning;
  /// Where runs are written and read. Work that makes many short-lived ones keeps them out of the lake.
  Extents* runs = &staging;
};

}  // namespace lakelet
