#include "plan/translation/order_statistics.h"

#include <core_functions/aggregate/quantile_helpers.hpp>

namespace lakelet {
namespace {

/// Gives the rows whose values the call takes.
Rows counted_rows(Builder& builder, Rows input, const duckdb::BoundAggregateExpression& call) {
  // The argument may fail on a row that the filter leaves out.
  if (call.filter) input = builder.filter(std::move(input), {*call.filter});
  return builder.filter(std::move(input), {is_not_null(*call.children[0])});
}

/// Whether DuckDB's median of the type lies between two values. That of any other type is one of the values.
bool has_continuous_median(const LogicalType& type) {
  using enum LogicalTypeId;
  const auto times = {DATE, TIMESTAMP, TIMESTAMP_TZ, TIMESTAMP_SEC, TIMESTAMP_MS, TIMESTAMP_NS, TIME};
  return !type.HasAlias() && (type.IsNumeric() || std::ranges::count(times, type.id()) != 0);
}

}  // namespace

std::optional<QuantileCall> as_quantile(const duckdb::BoundAggregateExpression& call) {
  const std::string& name = call.function.name;
  if (!is_one_of(name, {"median", "quantile_cont", "quantile_disc"})) return std::nullopt;
  const LogicalType& type = call.children[0]->return_type;
  if (type.IsNested() || type.id() == LogicalTypeId::TIME_TZ) return std::nullopt;
  const auto& bound = call.bind_info->Cast<duckdb::QuantileBindData>();
  QuantileCall quantile{.fractions = {},
                        .is_list = call.return_type.id() == LogicalTypeId::LIST,
                        .interpolates = name == "median" ? has_continuous_median(type) : name == "quantile_cont",
                        .descends = bound.desc};
  for (const duckdb::QuantileValue& fraction : bound.quantiles) quantile.fractions.push_back(Term(fraction.val).copy());
  return quantile;
}

Rows quantiles(Builder& builder, Rows input, const Terms& groups, const Terms& calls) {
  const auto& first = calls[0]->Cast<duckdb::BoundAggregateExpression>();
  Terms key = groups + Terms{*first.children[0]};
  input = counted_rows(builder, std::move(input), first);
  if (first.IsDistinct()) {
    input = builder.group(std::move(input), key);
    key = input.columns;
  }
  KeyedColumns keyed(key);
  keyed.add(key.back(), groups.size());
  QuantileNode node{groups.size()};
  for (const Term& call : calls) node.calls.push_back(*as_quantile(call->Cast<duckdb::BoundAggregateExpression>()));
  return builder.make(std::move(node), builder.project_keyed(std::move(input), keyed), builder.fresh(groups + calls),
                      describe(calls));
}

bool is_plain_mode(const duckdb::BoundAggregateExpression& call) {
  if (call.function.name != "mode" || call.IsDistinct()) return false;
  const Term value = *call.children[0];
  return !call.order_bys || std::ranges::all_of(call.order_bys->orders, [&](const duckdb::BoundOrderByNode& order) {
    return value == Term(*order.expression);
  });
}

// The mode is the first row of the values' counts, in descending order.
Rows mode(Builder& builder, Rows input, const Terms& groups, const duckdb::BoundAggregateExpression& call) {
  ClientContext& context = builder.context();
  const Term argument = *call.children[0];
  Rows counts = builder.group(counted_rows(builder, std::move(input), call), groups + Terms{argument},
                              {{AggregateFunction::count_rows, argument, LogicalType::BIGINT}});
  const Terms kept(counts.columns.begin(), counts.columns.end() - 1);
  const Term& value = kept.back();
  Term count = counts.columns.back();
  // DuckDB's mode takes no two NaNs as equal.
  if (value.type().IsFloating()) count = if_then(lakelet::call(context, "isnan", {value}), bigint(1), count);
  const bool ascends = !call.order_bys || call.order_bys->orders[0].type == duckdb::OrderType::ASCENDING;
  const Term order =
      lakelet::call(context, "row", {lakelet::call(context, "-", {count}), sort_key(context, value, ascends)});
  const Terms own_groups(kept.begin(), kept.end() - 1);
  return builder.keep(builder.top(std::move(counts), own_groups, order, kept, {.limit = 1}), kept);
}

}  // namespace lakelet
