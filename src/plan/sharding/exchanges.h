// Puts exchanges into a sharded view's plan, and finds them again.
// A stage of its own routes the inputs' changes, since each shard would otherwise read every row. What spans shards is
// a task too, and not the driver's work, since its subtotals can be as many as the rows.
#pragma once

#include <map>

#include "plan/sharding/key_places.h"

namespace lakelet {

/// The fields of the shard key, by the number of each input that has it. All have the same number of fields.
using ShardKey = std::map<std::size_t, Fields>;

/// Puts an operator with the same columns above the node.
void put_above(Node& node, Operation operation, Placement placement);

/// Partitions a node whose placement is `whole` by the columns `key`. The partitioning is pushed down as far as it can
/// go, like a filter on their hash, so that the state below is partitioned too.
void partition(Node& node, const Positions& key);

/// Puts an exchange above a partitioned node, which brings all its rows to the last stage.
void gather(Node& node);

/// Call this once all nodes are placed. It routes the rows of the inputs that have the key to their shards, after their
/// filters. Then it adds the broadcasts, and numbers the exchanges.
void finish_exchanges(Plan& plan, const ShardKey& key);

/// Whether it is an exchange that gives all its rows to every later task. DuckDB may settle a tie differently each
/// time that it runs, so shards cannot each run it on their copy of the rows. The first task does that for all.
bool is_broadcast(const Node& node);
/// Lists the plan's broadcasts, each after those that it reads.
std::vector<const Node*> broadcasts_of(const Plan& plan);

/// Lists the plan's exchanges in the order of their numbers.
std::vector<const Node*> exchanges_of(const Plan& plan);

}  // namespace lakelet
