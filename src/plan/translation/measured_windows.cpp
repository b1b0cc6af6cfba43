#include "plan/translation/measured_windows.h"

#include <duckdb/common/type_visitor.hpp>

#include "plan/translation/aggregates.h"

namespace lakelet {
namespace {

/// A summary holds as many values as a call counts from an end of its frame.
constexpr std::int64_t most_counted_values = 100;

EdgeTerm edge_at_row(std::int64_t offset) { return {{FrameEdge::Kind::rows, offset}}; }

/// The value that is `count` values from one end of the frame.
std::optional<MeasuredCall> value_from_end(const duckdb::BoundWindowExpression& window, FrameTerms frame,
                                           Measure::Kind end, std::int64_t count) {
  if (count < 1 || count > most_counted_values) return std::nullopt;
  return MeasuredCall{
      .frame = std::move(frame),
      .type = window.return_type,
      .measure = {.kind = end, .count = static_cast<std::uint64_t>(count), .skips_nulls = window.ignore_nulls},
      .value = Term(*window.children[0])};
}

std::optional<MeasuredCall> lag_or_lead(ClientContext& context, const duckdb::BoundWindowExpression& window) {
  std::optional<std::int64_t> steps = window.offset_expr ? constant_rows(context, *window.offset_expr) : 1;
  // The default is chosen by CASE, which takes no arrays.
  if (!steps || (window.default_expr && duckdb::TypeVisitor::Contains(window.return_type, LogicalTypeId::ARRAY)))
    return std::nullopt;
  if (window.GetExpressionType() == ExpressionType::WINDOW_LAG) *steps = -*steps;
  if (!window.ignore_nulls || *steps == 0) {
    return value_from_end(window, {edge_at_row(*steps), edge_at_row(*steps + 1)}, Measure::Kind::first, 1);
  }
  return *steps < 0 ? value_from_end(window, {{}, edge_at_row(0)}, Measure::Kind::last, -*steps)
                    : value_from_end(window, {edge_at_row(1), {}}, Measure::Kind::first, *steps);
}

std::optional<MeasuredCall> aggregate_of_frame(ClientContext& context, const duckdb::BoundWindowExpression& window,
                                               FrameTerms frame) {
  const Term term = as_aggregate(window);
  const auto& call = term->Cast<duckdb::BoundAggregateExpression>();
  if (call.IsDistinct()) return std::nullopt;
  MeasuredCall measured{std::move(frame), call.return_type};
  if (const std::optional<AggregateFunction> function = linear_function(call)) {
    if (call.children.empty() && !call.filter) return measured;
    measured.function = *function;
    measured.value = linear_argument(context, terms_of(call.children), filter_of(call));
    measured.measure = {.kind = Measure::Kind::total,
                        .total = total_of({*function, *measured.value, call.return_type})};
    return measured;
  }
  const std::optional<Pick> pick = as_pick(context, call);
  if (!pick) return std::nullopt;
  measured.value = pick->value;
  Terms conditions = filter_of(call) + pick->conditions;
  if (follows_row_order(call.function.name)) {
    measured.measure = {.kind = call.function.name == "last" ? Measure::Kind::last : Measure::Kind::first,
                        .skips_nulls = !conditions.empty()};
    if (conditions.empty()) return measured;
  } else {
    measured.measure = {.kind = pick->wants_least ? Measure::Kind::least : Measure::Kind::greatest,
                        .skips_nulls = true};
  }
  const Term rank = sort_key(context, pick->rank, true);
  std::erase(conditions, is_not_null(rank));
  measured.rank = conditions.empty() ? rank : if_then(all_of(conditions), rank, null_of(rank.type()));
  return measured;
}

/// Gives each term of the calls a column after the key. Those that are compared come first.
class WindowColumns {
 public:
  WindowColumns(const Terms& partition, const Term& order, const std::vector<MeasuredCall>& calls)
      : groups_(partition.size()), compared_(compared_terms(order, calls)), keyed_(partition + compared_) {}

  WindowNode make_node(const std::vector<MeasuredCall>& calls) {
    WindowNode node{groups_, compared_.size()};
    for (const MeasuredCall& call : calls) {
      Measure measure = call.measure;
      if (call.value) measure.column = keyed_.add(*call.value, groups_) - groups_;
      measure.ranked_by = call.rank ? add_term(*call.rank, compared_) : measure.column;
      node.calls.push_back({{edge_of(call.frame.start), edge_of(call.frame.end)}, measure, call.function});
    }
    node.measured = keyed_.terms().size() - groups_;
    return node;
  }

  KeyedColumns& keyed() { return keyed_; }

 private:
  static Terms compared_terms(const Term& order, const std::vector<MeasuredCall>& calls) {
    Terms terms{order};
    for (const MeasuredCall& call : calls) {
      for (const std::optional<Term>& term : {call.frame.start.value, call.frame.end.value, call.rank}) {
        if (term) add_term(*term, terms);
      }
    }
    return terms;
  }

  FrameEdge edge_of(const EdgeTerm& term) {
    return {term.edge.kind, term.edge.offset, term.value ? add_term(*term.value, compared_) : 0};
  }

  std::size_t groups_;
  Terms compared_;
  KeyedColumns keyed_;
};

bool has_default(const duckdb::BoundWindowExpression& window) {
  return window.default_expr && Term(*window.default_expr) != null_of(window.default_expr->return_type);
}

}  // namespace

std::optional<MeasuredCall> as_measured(ClientContext& context, const duckdb::BoundWindowExpression& window) {
  if (!window.arg_orders.empty() || window.exclude_clause != duckdb::WindowExcludeMode::NO_OTHER) return std::nullopt;
  const std::optional<FrameTerms> frame = frame_terms(context, window);
  switch (window.GetExpressionType()) {
    case ExpressionType::WINDOW_ROW_NUMBER:
      return MeasuredCall{{{}, edge_at_row(1)}, LogicalType::BIGINT};
    case ExpressionType::WINDOW_RANK:
      return MeasuredCall{{{}, {{FrameEdge::Kind::before_value}}}, LogicalType::BIGINT};
    case ExpressionType::WINDOW_RANK_DENSE:
      return MeasuredCall{{{}, edge_at_row(1)}, LogicalType::BIGINT, {Measure::Kind::peer_groups}};
    case ExpressionType::WINDOW_LAG:
    case ExpressionType::WINDOW_LEAD:
      return lag_or_lead(context, window);
    case ExpressionType::WINDOW_FIRST_VALUE:
      return frame ? value_from_end(window, *frame, Measure::Kind::first, 1) : std::nullopt;
    case ExpressionType::WINDOW_LAST_VALUE:
      return frame ? value_from_end(window, *frame, Measure::Kind::last, 1) : std::nullopt;
    case ExpressionType::WINDOW_NTH_VALUE:
      return frame ? value_from_end(window, *frame, Measure::Kind::first,
                                    constant_rows(context, *window.children[1]).value_or(0))
                   : std::nullopt;
    case ExpressionType::WINDOW_AGGREGATE:
      return frame ? aggregate_of_frame(context, window, *frame) : std::nullopt;
    default:
      return std::nullopt;
  }
}

Rows measure_windows(Builder& builder, Rows input, const Terms& calls, const std::vector<MeasuredCall>& measures,
                     const Terms& names, const Terms& needed) {
  ClientContext& context = builder.context();
  std::vector<MeasuredCall> measured;
  Terms outputs;
  const auto add = [&](MeasuredCall call) {
    outputs.push_back(builder.fresh(null_of(call.type)));
    measured.push_back(std::move(call));
    return outputs.back();
  };
  Terms results;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const auto& window = calls[i]->Cast<duckdb::BoundWindowExpression>();
    Term& result = results.emplace_back(add(measures[i]));
    // A rank is one more than the rows before its peers.
    if (window.GetExpressionType() == ExpressionType::WINDOW_RANK) result = call(context, "+", {result, bigint(1)});
    if (!has_default(window)) continue;
    const FrameTerms& frame = measures[i].frame;
    const bool has_one_row = frame.start.edge.is_bounded() && frame.end.edge.is_bounded();
    const Term is_found =
        has_one_row ? compare(ExpressionType::COMPARE_GREATERTHAN, add({frame, LogicalType::BIGINT}), bigint(0))
                    : is_not_null(result);
    result = if_then(is_found, result, *window.default_expr);
  }

  const auto& first = calls[0]->Cast<duckdb::BoundWindowExpression>();
  WindowColumns columns(terms_of(first.partitions), sort_key(context, first.orders), measured);
  WindowNode node = columns.make_node(measured);
  for (const Term& column : needed + intersection(columns_in(results), input.columns)) columns.keyed().add(column);
  input = builder.project_keyed(std::move(input), columns.keyed());
  const Terms all = input.columns + outputs;
  return builder.project(builder.make(std::move(node), std::move(input), all, describe(calls)), needed + results,
                         needed + names);
}

}  // namespace lakelet
