// Joins of rows that are in doubt, and ties between the times of an ASOF join's right side.
//
// A pair is optional if either of its rows is. The columns of the condition must be certain.
#include <duckdb/planner/operator/logical_comparison_join.hpp>

#include "views/ties/rules.h"

namespace lakelet {
namespace {

using duckdb::JoinType;
using duckdb::LogicalOperatorVisitor;
using Kind = duckdb::LogicalOperatorType;

/// One side of a join. What must be done after the join travels through it in further cells, after the named ones.
class Side {
 public:
  Side(Answers input, const Terms& used) : rows(std::move(input)) {
    Terms doubts;
    for (const Term& column : intersection(used, rows.names)) doubts.push_back(rows.depends_on_doubt(*column));
    rows.give_up_if(either(doubts));
  }

  void require_certain_rows() { rows.give_up_if(std::exchange(rows.is_optional, boolean(false))); }

  /// Gives each optional row a twin that stands for its absence, on a side that an outer join pads with NULLs.
  void allow_absence() {
    if (is_never(rows.is_optional)) return;
    const Term both = duckdb::Value::LIST({duckdb::Value::BOOLEAN(false), duckdb::Value::BOOLEAN(true)});
    absence_ = carry(rows.expand_if(Term(rows.is_optional), {both})[0]);
  }

  /// Lets any row with the partner's keys and time take the partner's place, on the right side of an ASOF join.
  void allow_swaps(const duckdb::LogicalComparisonJoin& join) {
    require_certain_rows();
    Terms keys;
    for (const duckdb::JoinCondition& condition : join.conditions) keys.push_back(rows.value_of(*condition.right));
    const Peers peers(rows, keys);
    Terms values;
    for (const Cell& cell : rows.cells) {
      if (is_never(cell.doubt)) values.push_back(cell.value);
    }
    if (values.size() != rows.cells.size() || !rows.analysis->examines_next_choice()) {
      peers.leave_open_if(peers.is_tied());
      return;
    }
    peers.leave_open_if(peers.is_crowded());
    const Term group = peers.list(call(rows.analysis->context, "row", values));
    swaps_ = carry(if_then(peers.is_tied(), group, null_of(group.type())));
  }

  void add_cells_to(Answers& joined) const {
    std::optional<Term> swap;
    if (swaps_) swap = joined.expand_if(is_not_null(rows.cells[*swaps_].value), {rows.cells[*swaps_].value})[0];
    for (std::size_t i = 0; i < rows.names.size(); ++i) {
      Cell cell = rows.cells[i];
      if (swap) {
        const Term other = call(rows.analysis->context, "struct_extract", {*swap, bigint(std::int64_t(i) + 1)});
        cell.value = if_then(is_not_null(*swap), other, cell.value);
      }
      for (Term* part : {&cell.value, &cell.doubt}) {
        if (!absence_ || is_never(*part)) continue;
        *part = if_then(rows.cells[*absence_].value, null_of(part->type()), *part);
      }
      joined.cells.push_back(cell);
    }
  }

  Answers rows;

 private:
  std::size_t carry(const Term& value) {
    rows.cells.push_back({value});
    return rows.cells.size() - 1;
  }

  std::optional<std::size_t> absence_;
  std::optional<std::size_t> swaps_;
};

void add_unnamed(Answers& rows, const Term& value) {
  rows.cells.push_back({value});
  rows.names.push_back({value.type(), {rows.analysis->fresh_table_index(), 0}});
}

/// A semi or an anti join with optional rows. A left row's fate is in doubt if all its partners are optional.
Answers test_for_partners(OperatorPtr source, Answers left, Answers right) {
  const bool is_semi = std::exchange(source->Cast<duckdb::LogicalJoin>().join_type, JoinType::LEFT) == JoinType::SEMI;
  const std::size_t width = left.cells.size();
  add_unnamed(left, left.add_window(row_number_over({}, {})));
  add_unnamed(right, unless(std::exchange(right.is_optional, boolean(false)), boolean(true)));
  Answers rows = join_answers(std::move(source), std::move(left), std::move(right));
  const Terms left_row{rows.cells[width].value};
  // It is NULL without a partner.
  const Term has_certain_partner = rows.anywhere(rows.cells.back().value, left_row);
  rows.keep_if(compare(ExpressionType::COMPARE_EQUAL, rows.add_window(row_number_over(left_row, {})), bigint(1)));
  rows.keep_if(is_semi ? is_not_null(has_certain_partner) : unless(has_certain_partner, boolean(true)));
  rows.is_optional = either({rows.is_optional, unless(has_certain_partner, is_not_null(has_certain_partner))});
  rows.cells.erase(rows.cells.begin() + static_cast<std::ptrdiff_t>(width), rows.cells.end());
  return rows;
}

}  // namespace

Answers join_answers(OperatorPtr source, Answers left_input, Answers right_input) {
  auto* join = source->type == Kind::LOGICAL_CROSS_PRODUCT ? nullptr : &source->Cast<duckdb::LogicalJoin>();
  if (join != nullptr && !is_never(right_input.is_optional)) {
    if (join->join_type == JoinType::SEMI || join->join_type == JoinType::ANTI) {
      return test_for_partners(std::move(source), std::move(left_input), std::move(right_input));
    }
    // A row can have several optional partners, of which no answer has more than one.
    if (join->join_type == JoinType::SINGLE) join->join_type = JoinType::LEFT;
  }
  const JoinType type = join != nullptr ? join->join_type : JoinType::INNER;
  const bool only_tests_right = type == JoinType::SEMI || type == JoinType::ANTI || type == JoinType::MARK;

  Terms used;
  LogicalOperatorVisitor::EnumerateExpressions(*source, [&](ExpressionPtr* part) { used.emplace_back(**part); });
  Side left(std::move(left_input), columns_in(used));
  Side right(std::move(right_input), columns_in(used));
  if (only_tests_right) right.require_certain_rows();
  if (source->type == Kind::LOGICAL_ASOF_JOIN) right.allow_swaps(source->Cast<duckdb::LogicalComparisonJoin>());
  if (duckdb::IsLeftOuterJoin(type)) right.allow_absence();
  if (duckdb::IsRightOuterJoin(type)) left.allow_absence();

  Answers both{left.rows.analysis, nullptr};
  source->children.clear();
  for (Answers* rows : {&left.rows, &right.rows}) {
    rows->project();
    both.names = both.names + rows->names;
    std::copy_n(rows->cells.begin(), rows->names.size(), std::back_inserter(both.cells));
    source->children.push_back(std::move(rows->plan));
  }
  both.rebind(*source);
  Answers joined{both.analysis, std::move(source)};
  joined.is_optional = either({left.rows.is_optional, right.rows.is_optional});
  left.add_cells_to(joined);
  if (!only_tests_right) right.add_cells_to(joined);
  if (type == JoinType::MARK) joined.cells.push_back({Term(LogicalType::BOOLEAN, {join->mark_index, 0})});
  joined.project();
  return joined;
}

}  // namespace lakelet
