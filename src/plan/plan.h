// A view's incremental plan: a tree of the few operators that have a delta rule. Expressions are DuckDB's, and refer
// to an input's columns by position. Each operator's file in dataflow/ gives its rule, state and cost.
//
// An operator with a key takes inputs that start with the key's columns. `state` is the first of its indexes.
// `members` lists what is stored.
#pragma once

#include <variant>

#include "base/bytes.h"
#include "base/overloaded.h"
#include "table/schema.h"

namespace lakelet {

/// The change of one of the view's inputs.
struct ScanNode {
  std::size_t input = 0;
  FieldIds fields;

  auto members() { return std::tie(input, fields); }
};

/// A table as it was at some version.
struct FixedScanNode {
  /// A query for the node's columns. It has one column more, since the node may have none.
  std::string query;

  auto members() { return std::tie(query); }
};

/// One row with no columns, or no row at all.
struct ConstantNode {
  bool has_row = false;

  auto members() { return std::tie(has_row); }
};

/// One row, of expressions that depend on the time alone.
struct ClockNode {
  std::vector<ExpressionPtr> expressions;
  std::size_t state = 0;

  auto members() { return std::tie(expressions, state); }
};

/// Some columns of a subplan that is computed once for all its uses.
struct SharedNode {
  std::size_t shared = 0;
  std::vector<std::size_t> columns;

  auto members() { return std::tie(shared, columns); }
};

struct FilterNode {
  ExpressionPtr predicate;

  auto members() { return std::tie(predicate); }
};

struct ProjectNode {
  std::vector<ExpressionPtr> expressions;

  auto members() { return std::tie(expressions); }
};

struct UnionNode {
  static auto members() { return std::tie(); }
};

/// Gives each row as many times as its last column says, without that column.
struct RepeatNode {
  static auto members() { return std::tie(); }
};

enum class KeyMatch : std::uint8_t {
  equal,
  not_distinct,
  /// Equal bit for bit, which serves to find a row again.
  identical,
};

/// A join on equal keys. The output is all the left's columns, then all the right's.
struct JoinNode {
  std::vector<KeyMatch> key;
  /// Whether that side's rows without a partner come out, padded with NULLs.
  bool keeps_left = false;
  bool keeps_right = false;
  /// Whether a second partner for a left row is an error, as in a scalar subquery.
  bool single = false;
  std::size_t state = 0;

  auto members() { return std::tie(key, keeps_left, keeps_right, single, state); }
};

enum class RangeKind : std::uint8_t {
  /// The bounds express every inequality of the condition.
  tight,
  /// Some inequality bounds only one side's points, or neither's.
  loose,
  /// The right's rows are intervals that do not overlap, with their upper ends as points.
  disjoint,
};

/// A join on inequalities. After its key, each row has a point, then a partner's least and greatest point (NULL for no
/// bound). It gives at least the pairs within each other's bounds; a filter above applies the exact condition.
struct RangeJoinNode {
  std::vector<KeyMatch> key;
  RangeKind kind = RangeKind::tight;
  std::size_t state = 0;

  auto members() { return std::tie(key, kind, state); }
};

/// Whether the comparison is > or >=.
inline bool wants_greater(ExpressionType comparison) {
  return comparison == ExpressionType::COMPARE_GREATERTHAN ||
         comparison == ExpressionType::COMPARE_GREATERTHANOREQUALTO;
}

/// After its key, each row has a point. Gives a left row once for each right row with which `comparison` holds.
struct ThresholdNode {
  std::vector<KeyMatch> key;
  ExpressionType comparison{};
  std::size_t state = 0;

  auto members() { return std::tie(key, comparison, state); }
};

/// Plans store these by number, so a new order needs a new `plan_format`. A new function also needs its name in
/// `linear_function`, its Total in `total_of`, and its result in Accumulator.
enum class AggregateFunction : std::uint8_t {
  count_rows,
  count,
  sum,
  avg,
  /// The result of a branch, as of `min`: the value of the one row of the group that has one.
  branch_value,
  /// The functions from here on are in the order of `Statistic`.
  var_pop,
  var_samp,
  stddev_pop,
  stddev_samp,
  /// These take a struct of two doubles.
  covar_pop,
  covar_samp,
  corr,
};

/// What is kept of an argument besides its count.
enum class Total : std::uint8_t { none, integer, real, moments, value };

struct AggregateCall {
  AggregateFunction function = AggregateFunction::count_rows;
  /// The argument's position among the input's columns that follow the group's.
  std::size_t argument = 0;

  auto members() { return std::tie(function, argument); }
};

/// The input has the group's columns, then the arguments. The output has the group's, then one for each call.
/// Any further inputs give subtotals.
struct AggregateNode {
  std::size_t groups = 0;
  /// Whether groups are told apart bit for bit.
  bool identical = false;
  std::vector<Total> arguments;
  std::vector<AggregateCall> calls;
  std::size_t state = 0;

  auto members() { return std::tie(groups, identical, arguments, calls, state); }
};

/// Gives the first rows of each group. After its key, each row has the value that it is sorted by.
struct TopNode {
  std::size_t groups = 0;
  std::uint64_t offset = 0;
  std::uint64_t limit = 0;
  /// Whether to add each row's number in its group.
  bool numbered = false;
  std::size_t state = 0;

  auto members() { return std::tie(groups, offset, limit, numbered, state); }
};

/// A logical plan for DuckDB to run. Its leaves stand for the rows that the operator hands it.
struct Subplan {
  Bytes plan;
  /// The table index of the leaf for each input.
  std::vector<std::size_t> leaves;

  auto members() { return std::tie(plan, leaves); }
};

/// A subplan whose output for a row depends on that row alone. Without an input, it is a constant.
struct RowwiseNode {
  Subplan subplan;
  /// How many of the input's columns the output is known to start with.
  std::size_t passed = 0;

  auto members() { return std::tie(subplan, passed); }
};

/// A subplan whose output for a group depends on that group alone, and starts with its key.
struct RegroupNode {
  std::size_t groups = 0;
  Subplan subplan;
  /// How many of the input's columns the output is known to start with.
  std::size_t passed = 0;
  std::size_t state = 0;

  auto members() { return std::tie(groups, subplan, passed, state); }
};

/// Window functions that look a bounded number of steps back and ahead. After its key, each row has what it is sorted
/// by. The subplan gets stretches of rows, each followed by the stretch's number, its position, and whether it is
/// wanted.
struct NeighboursNode {
  std::size_t groups = 0;
  /// Whether a step passes all the rows that are sorted alike, or one row.
  bool by_peers = false;
  std::uint64_t back = 0;
  std::uint64_t ahead = 0;
  Subplan subplan;
  std::size_t state = 0;

  auto members() { return std::tie(groups, by_peers, back, ahead, subplan, state); }
};

/// The inputs are the base, the step, and then what the step reads besides the rows so far. The step is monotone.
struct RecursionNode {
  bool distinct = false;
  std::size_t state = 0;

  auto members() { return std::tie(distinct, state); }
};

/// A leaf of a recursion's step: 0 for the rows so far, and from 1 on the recursion's further inputs.
struct FeedNode {
  std::size_t feed = 0;

  auto members() { return std::tie(feed); }
};

/// The stages of a sharded view's refresh. They run one after another, and the tasks within one run at once.
enum class ShardStage : std::uint8_t {
  /// Each task reads some of the partitioned inputs' changes.
  read,
  /// One task for each shard.
  shard,
  /// One task, which combines the results of all shards.
  combine,
};

/// Takes rows from the tasks of one stage to those of a later one. Its columns are a prefix of its input's.
struct ExchangeNode {
  std::size_t exchange = 0;
  ShardStage from{};
  /// The input's columns whose hash chooses the shard; none for rows that go to the last stage.
  std::vector<std::size_t> key{};

  auto members() { return std::tie(exchange, from, key); }
};

/// Takes rows that every shard has, and gives those whose key belongs to this shard.
struct OwnRowsNode {
  std::vector<std::size_t> key;

  auto members() { return std::tie(key); }
};

/// Adds up a change for an aggregate of the last stage. A row is a group and its totals, as two BLOBs.
struct SubtotalNode {
  AggregateNode aggregate;

  auto members() { return std::tie(aggregate); }
};

using Operation =
    std::variant<ScanNode, FixedScanNode, ConstantNode, ClockNode, SharedNode, FilterNode, ProjectNode, UnionNode,
                 RepeatNode, JoinNode, RangeJoinNode, ThresholdNode, AggregateNode, TopNode, RowwiseNode, RegroupNode,
                 NeighboursNode, RecursionNode, FeedNode, ExchangeNode, OwnRowsNode, SubtotalNode>;

/// Where a node's rows are.
enum class Placement : std::uint8_t {
  /// Each task that needs the rows has all of them.
  whole,
  /// Each row is in one task.
  partitioned,
  /// The last stage alone has the rows, and has all of them.
  combined,
};

struct Node {
  Operation operation;
  Types types;
  std::vector<Node> inputs{};
  /// The operation in the query's own words, for `explain`.
  std::string detail{};
  Placement placement = Placement::whole;

  auto members() { return std::tie(operation, types, inputs, detail, placement); }
};

struct Plan {
  Node root;
  std::vector<Node> shared{};
  /// How many indexes its operators keep.
  std::size_t state_count = 0;
  /// Set if the root is partitioned: its columns that hold the key. Each shard then writes its own rows of the view.
  std::vector<std::size_t> output_key{};

  auto members() { return std::tie(root, shared, state_count, output_key); }
};

/// Whether the node only filters and projects an input, so that any thread can run it on any of the rows.
inline bool is_stateless(const Node& node) {
  const bool passes_rows =
      std::holds_alternative<FilterNode>(node.operation) || std::holds_alternative<ProjectNode>(node.operation);
  return passes_rows ? is_stateless(node.inputs[0]) : std::holds_alternative<ScanNode>(node.operation);
}

/// How many indexes an operator keeps, from its `state` on.
inline std::size_t index_count(const Operation& operation, std::size_t inputs) {
  return std::visit(
      Overloaded{[](const ClockNode&) -> std::size_t { return 1; },
                 [](const AggregateNode&) -> std::size_t { return 1; }, [](const TopNode&) -> std::size_t { return 1; },
                 [](const NeighboursNode&) -> std::size_t { return 3; },
                 [&](const RegroupNode&) -> std::size_t { return inputs + 1; },
                 [](const auto& other) -> std::size_t { return requires { other.state; } ? 2 : 0; }},
      operation);
}

}  // namespace lakelet
