// A view's incremental plan: a tree of the few operators that have a delta rule. Expressions are DuckDB's, and refer
// to an input's columns by position.
#pragma once

#include <variant>

#include "base/overloaded.h"
#include "table/schema.h"

namespace lakelet {

/// The change of one of the view's inputs.
struct ScanNode {
  std::size_t input = 0;
  FieldIds fields;
};

/// One row with no columns, or no row at all.
struct ConstantNode {
  bool has_row = false;
};

struct FilterNode {
  ExpressionPtr predicate;
};

struct ProjectNode {
  std::vector<ExpressionPtr> expressions;
};

struct UnionNode {};

/// Both inputs start with the key's columns. The output is all the left's columns, then all the right's.
struct JoinNode {
  /// For each column of the key: whether it is compared with IS NOT DISTINCT FROM, not `=`.
  std::vector<bool> nulls_match;
  /// The left side's index; the right side's is the next.
  std::size_t state = 0;
};

enum class AggregateFunction : std::uint8_t { count_rows, count, sum, avg };

struct AggregateCall {
  AggregateFunction function = AggregateFunction::count_rows;
  /// Counted from the end of the groups.
  std::size_t argument = 0;
};

/// The input has the group's columns, then the arguments. The output has the group's, then one for each call.
struct AggregateNode {
  std::size_t groups = 0;
  std::vector<AggregateCall> calls;
  std::size_t state = 0;
};

struct Node {
  std::variant<ScanNode, ConstantNode, FilterNode, ProjectNode, UnionNode, JoinNode, AggregateNode> operation;
  Types types;
  std::vector<Node> inputs{};
  /// The operation in the query's own words, for `explain`.
  std::string detail{};
};

struct Plan {
  Node root;
  /// How many indexes its operators keep.
  std::size_t state_count = 0;
};

}  // namespace lakelet
