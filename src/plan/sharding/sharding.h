// Splits a plan into shards by a hash of a key.
//
// An input that has the key is partitioned, and so is whatever a join equates with it. The others are replicated. An
// operator stays in the shards while each of its results needs the rows of only one. An aggregate or a top that spans
// shards does what it can there, and is finished by a last stage, as is all above it.
#pragma once

#include "lakelet/error.h"
#include "plan/sharding/exchanges.h"

namespace lakelet {

/// Names an operator that would need all rows in one place, and says why.
struct NotShardable : UnsupportedError {
  explicit NotShardable(const std::string& message)
      : UnsupportedError(message,
                         "choose another key (as table.column, if several tables have it), move that part into a "
                         "view of its own, or leave shard_by out") {}
};

void shard_plan(Plan& plan, const ShardKey& key);

}  // namespace lakelet
