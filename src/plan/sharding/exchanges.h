// Puts exchanges into a sharded view's plan, and finds them again.
#pragma once

#include <map>

#include "plan/sharding/key_places.h"

namespace lakelet {

/// By the view's input, for those that are named: the fields of the key. Each has as many.
using ShardKey = std::map<std::size_t, Fields>;

/// Puts an operator with the same columns above the node.
void put_above(Node& node, Operation operation, Placement placement);

/// Makes a whole node partitioned by those of its columns. It does so as far down as it can, like a filter on their
/// hash, so that the state below is partitioned too.
void partition(Node& node, const Positions& key);

/// Makes a partitioned node a combined one.
void gather(Node& node);

/// Once all nodes are placed: sends the rows of the inputs that have the key to their shards, after their filters.
/// Then it adds the broadcasts, and numbers the exchanges.
void finish_exchanges(Plan& plan, const ShardKey& key);

/// Whether it is an exchange that gives all its rows to every later task. DuckDB may settle a tie differently each
/// time that it runs, so shards cannot each run it on their copy of the rows. The first task does that for all.
bool is_broadcast(const Node& node);
/// Each comes after those that it reads.
std::vector<const Node*> broadcasts_of(const Plan& plan);

/// By their number.
std::vector<const Node*> exchanges_of(const Plan& plan);

}  // namespace lakelet
