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

  /// The left side is 0, and the right side 1.
  bool keeps(std::size_t side) const { return side == 0 ? keeps_left : keeps_right; }
  auto members() { return std::tie(key, keeps_left, keeps_right, single, state); }
};

/// Stands for a column that a row does not have.
constexpr std::size_t no_column = SIZE_MAX;

enum class RangeKind : std::uint8_t {
  /// The bounds express every inequality of the condition.
  tight,
  /// The condition has further inequalities, which narrow no search.
  loose,
  /// The right's rows are intervals that do not overlap, and each starts with its upper end.
  disjoint,
};

/// The columns that one side of a range join has after its key. The first is the row's start, by which it is sorted.
struct RangeSide {
  /// How many of the columns are encoded as SQL compares them.
  std::size_t sorted = 1;
  /// Where the row ends. A row that is a point ends at its start.
  std::size_t end = 0;
  /// A partner ends at `least` or later, and starts at `greatest` or earlier. NULL or `no_column` sets no bound.
  std::size_t least = no_column;
  std::size_t greatest = no_column;

  auto members() { return std::tie(sorted, end, least, greatest); }
};

/// A join on inequalities. It gives at least the pairs within each other's bounds; a filter above applies the exact
/// condition. Its indexes are the two sides' rows, and then their trees.
struct RangeJoinNode {
  std::vector<KeyMatch> key;
  RangeKind kind = RangeKind::tight;
  RangeSide left;
  RangeSide right;
  std::size_t state = 0;

  auto members() { return std::tie(key, kind, left, right, state); }
};

/// After its key, each row has a time that is not NULL. Gives each left row with the first right row from its time on
/// that meets the condition, or else with NULLs. Its indexes are those pairs and the right's rows, and then their
/// trees.
struct NearestNode {
  std::vector<KeyMatch> key;
  /// Whether no right row of the same time can meet the condition.
  bool skips_peers = false;
  ExpressionPtr condition;
  std::size_t state = 0;

  auto members() { return std::tie(key, skips_peers, condition, state); }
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

/// How rows that are sorted alike are numbered.
enum class Ranking : std::uint8_t { row_number, rank, dense_rank };

/// Gives the first rows of each group. After its key, each row has the value that it is sorted by.
struct TopNode {
  std::size_t groups = 0;
  /// Only `Ranking::row_number` takes an offset.
  std::uint64_t offset = 0;
  std::uint64_t limit = 0;
  Ranking ranking = Ranking::row_number;
  /// Whether to add each row's number in its group.
  bool numbered = false;
  std::size_t state = 0;

  auto members() { return std::tie(groups, offset, limit, ranking, numbered, state); }
};

/// Something to know of a range of ordered rows, which follows from the same for the range's parts. Its columns are
/// counted from the first after the group's.
struct Measure {
  enum class Kind : std::uint8_t {
    rows,
    total,
    /// The value of the first row that has the least or the greatest `ranked_by`.
    least,
    greatest,
    /// The value that is `count` values from the start or from the end.
    first,
    last,
    /// How many different values there are. The rows must be sorted by them.
    peer_groups,
  };

  Kind kind = Kind::rows;
  std::size_t column = 0;
  std::size_t ranked_by = column;
  Total total = Total::none;
  std::uint64_t count = 1;
  /// Whether rows with a NULL in `ranked_by` are left out. A total always leaves them out.
  bool skips_nulls = false;

  bool operator==(const Measure&) const = default;
  auto members() { return std::tie(kind, column, ranked_by, total, count, skips_nulls); }
};

/// Where a row's frame starts or ends: at a place between two rows of its partition.
struct FrameEdge {
  enum class Kind : std::uint8_t {
    unbounded,
    /// The place before the row that is `offset` rows after this one.
    rows,
    /// The place before, or after, all rows that are sorted by the value which this row has in `column`.
    before_value,
    after_value,
  };

  Kind kind = Kind::unbounded;
  std::int64_t offset = 0;
  std::size_t column = 0;

  bool is_bounded() const { return kind != Kind::unbounded; }
  bool is_by_value() const { return kind == Kind::before_value || kind == Kind::after_value; }
  bool operator==(const FrameEdge&) const = default;
  auto members() { return std::tie(kind, offset, column); }
};

/// If both edges are bounded, then both go by rows or both go by value.
struct Frame {
  FrameEdge start;
  FrameEdge end;

  bool operator==(const Frame&) const = default;
  auto members() { return std::tie(start, end); }
};

struct WindowCall {
  Frame frame;
  Measure measure;
  /// What to make of a total.
  AggregateFunction function = AggregateFunction::count_rows;

  auto members() { return std::tie(frame, measure, function); }
};

/// Window functions with one partition and order. After its key, each row has the value that it is sorted by. The
/// output has the input's columns, then one for each call. Its indexes are the rows and their tree.
struct WindowNode {
  std::size_t groups = 0;
  /// How many columns after the key are encoded as SQL compares them.
  std::size_t sorted = 0;
  /// How many columns after the key the calls read.
  std::size_t measured = 0;
  std::vector<WindowCall> calls{};
  std::size_t state = 0;

  auto members() { return std::tie(groups, sorted, measured, calls, state); }
};

struct QuantileCall {
  /// Each is a constant from 0 to 1. A decimal stays one, since DuckDB then finds the row without rounding.
  std::vector<ExpressionPtr> fractions;
  bool is_list = false;
  bool interpolates = false;
  bool descends = false;

  auto members() { return std::tie(fractions, is_list, interpolates, descends); }
};

/// After its key, each row has a value that is not NULL, and then its exact form if that can differ. The output has
/// the key, then one column for each call. Its indexes are the rows and their tree.
struct QuantileNode {
  std::size_t groups = 0;
  std::vector<QuantileCall> calls{};
  std::size_t state = 0;

  auto members() { return std::tie(groups, calls, state); }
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

/// Other window functions that look a bounded number of steps back and ahead. After its key, each row has what it is
/// sorted by. The subplan gets stretches of rows, each followed by the stretch's number, its position, and whether it
/// is wanted.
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

using Operation = std::variant<ScanNode, FixedScanNode, ConstantNode, ClockNode, SharedNode, FilterNode, ProjectNode,
                               UnionNode, RepeatNode, JoinNode, RangeJoinNode, NearestNode, ThresholdNode,
                               AggregateNode, TopNode, WindowNode, QuantileNode, RowwiseNode, RegroupNode,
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
      Overloaded{
          [](const ClockNode&) -> std::size_t { return 1; }, [](const AggregateNode&) -> std::size_t { return 1; },
          [](const TopNode&) -> std::size_t { return 1; }, [](const NeighboursNode&) -> std::size_t { return 3; },
          [](const RangeJoinNode&) -> std::size_t { return 4; }, [](const NearestNode&) -> std::size_t { return 4; },
          [&](const RegroupNode&) -> std::size_t { return inputs + 1; },
          [](const auto& other) -> std::size_t { return requires { other.state; } ? 2 : 0; }},
      operation);
}

/// How many of an operator's indexes, at their end, are trees over the others.
inline std::size_t tree_count(const Operation& operation) {
  if (std::holds_alternative<RangeJoinNode>(operation) || std::holds_alternative<NearestNode>(operation)) return 2;
  return std::holds_alternative<WindowNode>(operation) || std::holds_alternative<QuantileNode>(operation) ? 1 : 0;
}

}  // namespace lakelet
