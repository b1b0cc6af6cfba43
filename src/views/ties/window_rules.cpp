// Ties in a window's order.
//
// Tied rows may swap places, but each place stays with its group of peers. So a result is certain if the row itself,
// and the places that the function reads or at which its frame ends, have no peers.
#include "views/ties/given_orders.h"
#include "views/ties/rules.h"
#include "views/ties/shuffles.h"

namespace lakelet {
namespace {

using BoundWindow = duckdb::BoundWindowExpression;
using duckdb::WindowBoundary;

constexpr std::int64_t most_listed_peers = 16;

Terms keys_of(const duckdb::vector<duckdb::BoundOrderByNode>& orders) {
  Terms keys;
  for (const duckdb::BoundOrderByNode& order : orders) keys.emplace_back(*order.expression);
  return keys;
}

bool counts_rows(WindowBoundary edge) {
  return edge >= WindowBoundary::CURRENT_ROW_ROWS && edge <= WindowBoundary::EXPR_FOLLOWING_ROWS;
}

class WindowTies {
 public:
  /// `call` is the query's `source` with its arguments evaluated.
  WindowTies(Answers& rows, const BoundWindow& source, const BoundWindow& call, Term is_unsteady)
      : rows_(rows),
        source_(source),
        call_(call),
        partition_(terms_of(call.partitions)),
        is_unsteady_(std::move(is_unsteady)) {}

  Cell result() {
    const bool is_ordered_aggregate = call_.aggregate && depends_on_row_order(call_.aggregate->name);
    const bool ignores_order = call_.aggregate ? !is_ordered_aggregate : ranks();
    const bool uses_frame = !ranks() || !call_.arg_orders.empty();
    if (ignores_order && !(uses_frame && has_rows_frame())) return {value()};
    if (call_.arg_orders.empty()) {
      if (is(ExpressionType::WINDOW_ROW_NUMBER) || is(ExpressionType::WINDOW_NTILE)) return of_numbering();
      if (ignores_order) return of_frame();
      if (reads_one_place()) return of_one_place();
    }
    Terms ties;
    if (!call_.arg_orders.empty()) ties.push_back(Peers(rows_, partition_ + keys_of(call_.arg_orders)).is_tied());
    if (call_.arg_orders.empty() || has_rows_frame()) ties.push_back(find_peers().is_tied());
    const Term is_tied = rows_.anywhere(either(ties + ties_of_unordered_keys()), partition_);
    const bool shuffles = is_ordered_aggregate && collects_rows(call_.aggregate->name) && !has_rows_frame();
    const auto add_call = [&](const Term& other) { return rows_.add_window(other); };
    const Term doubt =
        shuffles ? doubt_of_shuffled_call(rows_.analysis->context, call_, add_call) : constant_of(Doubt::open);
    return {value(), if_then(is_tied, doubt, null_of(doubt.type()))};
  }

 private:
  bool is(ExpressionType function) const { return call_.GetExpressionType() == function; }
  bool ranks() const {
    using enum ExpressionType;
    return is(WINDOW_RANK) || is(WINDOW_RANK_DENSE) || is(WINDOW_PERCENT_RANK) || is(WINDOW_CUME_DIST);
  }
  bool shifts() const { return is(ExpressionType::WINDOW_LAG) || is(ExpressionType::WINDOW_LEAD); }
  bool has_rows_frame() const { return counts_rows(call_.start) || counts_rows(call_.end); }
  bool reads_one_place() const {
    using enum ExpressionType;
    return (shifts() || is(WINDOW_FIRST_VALUE) || is(WINDOW_LAST_VALUE) || is(WINDOW_NTH_VALUE)) &&
           !call_.ignore_nulls && call_.exclude_clause == duckdb::WindowExcludeMode::NO_OTHER;
  }
  /// Whether the place that it reads follows from the row's place alone.
  bool has_constant_reach() const {
    const auto is_constant = [](const ExpressionPtr& part) { return !part || part->IsFoldable(); };
    return is_constant(call_.offset_expr) && is_constant(call_.default_expr) &&
           (call_.children.size() == 1 || is_constant(call_.children[1])) &&
           (!has_rows_frame() || (is_constant(call_.start_expr) && is_constant(call_.end_expr)));
  }

  Term value() { return rows_.add_window(call_); }
  Peers find_peers() { return {rows_, partition_ + keys_of(call_.orders)}; }

  Terms ties_of_unordered_keys() {
    Terms ties;
    Terms keys = partition_;
    for (std::size_t i = 0; i < call_.arg_orders.size(); ++i) {
      const Terms earlier = keys;
      keys.emplace_back(*call_.arg_orders[i].expression);
      if (!is_unordered_key(source_.arg_orders[i])) continue;
      const Term count = rows_.analysis->aggregate("count_star", {});
      const Term without_key = rows_.add_total(count, earlier);
      ties.push_back(compare(ExpressionType::COMPARE_NOTEQUAL, without_key, rows_.add_total(count, keys)));
    }
    return ties;
  }

  /// Another function over the same order.
  ExpressionPtr over_same_order(ExpressionType function) const {
    ExpressionPtr call = row_number_over(partition_, call_.orders).copy();
    call->type = function;
    return call;
  }

  /// What `term` is at the place that the call reads.
  Term at_place_read(const Term& term) {
    ExpressionPtr call = call_.Copy();
    call->return_type = term.type();
    call->Cast<BoundWindow>().children[0] = term.copy();
    call->Cast<BoundWindow>().default_expr = nullptr;
    return rows_.add_window(std::move(call));
  }

  // Either the rows are certain and their numbers are not, or the reverse. The first shows that no row is foreign, and
  // the second that no number is lost or repeated.
  Cell of_numbering() {
    const Peers peers = find_peers();
    if (rows_.analysis->examines_next_choice()) {
      Cell number{value()};
      peers.leave_open_if(unless(is_unsteady_, peers.is_tied()));
      return number;
    }
    if (is(ExpressionType::WINDOW_NTILE)) return doubted_if(peers.is_tied(), Doubt::open, {value()});
    return doubted_if(peers.is_tied(), Doubt::at_least,
                      {rows_.add_window(over_same_order(ExpressionType::WINDOW_RANK))});
  }

  Cell of_frame() {
    const Term is_tied = find_peers().is_tied();
    Terms ties{is_tied};
    const auto add_edge = [&](WindowBoundary edge, const ExpressionPtr& distance) {
      if (!distance) return;
      ExpressionPtr at_edge = over_same_order(
          edge == WindowBoundary::EXPR_PRECEDING_ROWS ? ExpressionType::WINDOW_LAG : ExpressionType::WINDOW_LEAD);
      at_edge->return_type = LogicalType::BOOLEAN;
      at_edge->Cast<BoundWindow>().children.push_back(is_tied.copy());
      at_edge->Cast<BoundWindow>().offset_expr = distance->Copy();
      ties.push_back(rows_.add_window(std::move(at_edge)));
    };
    add_edge(call_.start, call_.start_expr);
    add_edge(call_.end, call_.end_expr);
    return doubted_if(either(ties), Doubt::open, {value()});
  }

  Cell of_one_place() {
    const Peers peers = find_peers();
    const Term result = value();
    const Term is_in_doubt =
        either({at_place_read(peers.is_tied()), shifts() || has_rows_frame() ? peers.is_tied() : boolean(false)});
    if (!has_constant_reach() || !rows_.analysis->examines_next_choice()) {
      return doubted_if(is_in_doubt, Doubt::open, {result});
    }
    // The row may be at any place of its group, and the place that it reads from there may hold any row of that one's.
    ClientContext& context = rows_.analysis->context;
    const Term reached = at_place_read(peers.list(*call_.children[0]));
    const Term fallback = call_.default_expr ? Term(*call_.default_expr) : null_of(result.type());
    const Term outcomes = call(
        context, "flatten", {peers.list(if_then(is_null(reached), call(context, "list_value", {fallback}), reached))});
    const Term has_too_many = peers.anywhere(either({peers.is_crowded(), at_place_read(peers.is_crowded())}));
    const Term is_listed = unless(either({has_too_many, is_unsteady_}), is_in_doubt);
    const Term outcome = rows_.expand_if(is_listed, {outcomes})[0];
    return doubted_if(unless(is_listed, is_in_doubt), Doubt::open, {if_then(is_listed, outcome, result)});
  }

  Answers& rows_;
  const BoundWindow& source_;
  const BoundWindow& call_;
  Terms partition_;
  /// Whether earlier ties leave the rows of the partition in doubt.
  Term is_unsteady_;
};

}  // namespace

Peers::Peers(Answers& rows, Terms keys)
    : rows_(rows), keys_(std::move(keys)), count_(rows.add_total(rows.analysis->aggregate("count_star", {}), keys_)) {}

Term Peers::is_tied() const { return compare(ExpressionType::COMPARE_GREATERTHAN, count_, bigint(1)); }

Term Peers::is_crowded() const {
  return compare(ExpressionType::COMPARE_GREATERTHAN, count_, bigint(most_listed_peers));
}

Term Peers::list(const Term& value) const {
  return rows_.add_total(rows_.analysis->aggregate("list", {value}, unless(is_crowded(), boolean(true))), keys_);
}

void Peers::leave_open_if(const Term& flag) const {
  for (Cell& cell : rows_.cells) {
    if (!contains(keys_, cell.value)) cell = doubted_if(flag, Doubt::open, cell);
  }
}

Term row_number_over(const Terms& partition, const duckdb::vector<duckdb::BoundOrderByNode>& orders) {
  auto call = make_uniq<BoundWindow>(ExpressionType::WINDOW_ROW_NUMBER, LogicalType::BIGINT, nullptr, nullptr);
  call->start = WindowBoundary::UNBOUNDED_PRECEDING;
  call->end = WindowBoundary::CURRENT_ROW_RANGE;
  for (const Term& key : partition) call->partitions.push_back(key.copy());
  for (const duckdb::BoundOrderByNode& order : orders) call->orders.push_back(order.Copy());
  return call;
}

Cell window_answer(const BoundWindow& source, Answers& rows) {
  const GroupKeys keys = rows.evaluate_keys(source.partitions);
  const Term call = rows.with_arguments(source);
  const Term is_unsteady = either({rows.anywhere(keys.is_stray, keys.certain),
                                   rows.anywhere(either({rows.is_optional, rows.depends_on_doubt(source)}),
                                                 terms_of(call->Cast<BoundWindow>().partitions))});
  return doubted_if(is_unsteady, Doubt::open,
                    WindowTies(rows, source, call->Cast<BoundWindow>(), is_unsteady).result());
}

}  // namespace lakelet
