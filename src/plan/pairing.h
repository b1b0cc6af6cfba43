// Inner joins, and outer ones on a key alone: picks the operator whose probes read the least.
#pragma once

#include "plan/joins.h"

namespace lakelet {

/// The pairs that meet the rule's condition, whatever its type.
Rows pair(Builder& builder, Rows left, Rows right, const JoinRule& rule, const Terms& needed);

/// On equalities alone. `node` says which sides are kept; `identical` compares distinct columns bit for bit.
Rows join_on_key(Builder& builder, Rows left, Rows right, const std::vector<Condition>& key, JoinNode node,
                 const Terms& needed, bool identical = false);

}  // namespace lakelet
