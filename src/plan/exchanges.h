// Puts exchanges into a sharded view's plan, and finds them again.
#pragma once

#include <map>

#include "plan/key_places.h"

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
/// Then it numbers the exchanges.
void finish_exchanges(Plan& plan, const ShardKey& key);

/// By their number.
std::vector<const Node*> exchanges_of(const Plan& plan);

}  // namespace lakelet
