// Count, sum and the moments are linear, and one operator keeps them. Any other aggregate is a branch that gives rows
// for that operator to take in too: the distinct values, the group's first row in some order, its quantiles, or a
// recomputed result. All branches are united under it, each with NULLs for the others' arguments, so they need no join.
#include "plan/translation/aggregates.h"

#include <duckdb/planner/operator/logical_aggregate.hpp>

#include "plan/translation/order_statistics.h"
#include "plan/translation/subplans.h"

namespace lakelet {
namespace {

using BoundAggregate = duckdb::BoundAggregateExpression;
using Function = AggregateFunction;

bool is_summable(const LogicalType& type) {
  return type.id() == LogicalTypeId::DOUBLE || type.id() == LogicalTypeId::BOOLEAN ||
         type.id() == LogicalTypeId::DECIMAL || (type.IsIntegral() && type.IsSigned());
}

/// The call's ORDER BY, turned round if it wants the last row.
duckdb::vector<duckdb::BoundOrderByNode> picking_order(const BoundAggregate& call) {
  using duckdb::OrderByNullType;
  using duckdb::OrderType;
  duckdb::vector<duckdb::BoundOrderByNode> orders = std::move(call.order_bys->Copy()->orders);
  if (call.function.name != "last") return orders;
  for (duckdb::BoundOrderByNode& order : orders) {
    order.type = order.type == OrderType::ASCENDING ? OrderType::DESCENDING : OrderType::ASCENDING;
    order.null_order =
        order.null_order == OrderByNullType::NULLS_LAST ? OrderByNullType::NULLS_FIRST : OrderByNullType::NULLS_LAST;
  }
  return orders;
}

/// Rows for the linear operator: their groups, and the arguments of some of the calls, by the call's number.
struct Branch {
  Rows rows;
  Terms groups;
  std::map<std::size_t, Term> arguments;
};

Branch distinct_branch(Builder& builder, Rows input, const Terms& groups, const BoundAggregate& call,
                       std::size_t number) {
  Rows rows = builder.group(builder.filter(std::move(input), filter_of(call)), groups + terms_of(call.children));
  const auto values = rows.columns.begin() + std::ssize(groups);
  Terms own_groups(rows.columns.begin(), values);
  const Term argument = linear_argument(builder.context(), {values, rows.columns.end()}, {});
  return {std::move(rows), std::move(own_groups), {{number, argument}}};
}

Branch pick_branch(Builder& builder, Rows input, const Terms& groups, const Pick& pick, std::size_t number) {
  const Terms values = groups + Terms{pick.value, sort_key(builder.context(), pick.rank, pick.wants_least)};
  Terms names;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto first = static_cast<std::size_t>(std::ranges::find(values, values[i]) - values.begin());
    names.push_back(first < i ? names[first] : builder.fresh(values[i]));
  }
  Terms own_groups(names.begin(), names.end() - 2);
  const Term value = names.end()[-2];
  Rows rows = builder.project(builder.filter(std::move(input), pick.conditions), values, names);
  rows = builder.top(std::move(rows), own_groups, names.back(), own_groups + Terms{value}, {.limit = 1});
  return {std::move(rows), std::move(own_groups), {{number, value}}};
}

/// Takes rows that have the groups, and then the result of each of the calls with those numbers.
Branch branch_of_results(Rows rows, const std::vector<std::size_t>& numbers) {
  const auto results = rows.columns.end() - std::ssize(numbers);
  Branch branch{{}, {rows.columns.begin(), results}, {}};
  for (std::size_t i = 0; i < numbers.size(); ++i) branch.arguments.emplace(numbers[i], results[static_cast<int>(i)]);
  branch.rows = std::move(rows);
  return branch;
}

/// Quantiles of the same values share an operator.
struct QuantilesOfValues {
  Terms calls{};
  std::vector<std::size_t> numbers{};

  bool takes(const BoundAggregate& call) const {
    const auto& first = calls[0]->Cast<BoundAggregate>();
    return terms_of(first.children) == terms_of(call.children) && filter_of(first) == filter_of(call) &&
           first.IsDistinct() == call.IsDistinct();
  }
};

Branch recomputed_branch(Builder& builder, Rows input, const Terms& groups, const std::map<std::size_t, Term>& calls) {
  KeyedColumns keyed(groups);
  duckdb::vector<ExpressionPtr> expressions;
  Branch branch{{}, builder.fresh(groups), {}};
  Terms columns = branch.groups;
  for (const auto& [number, call] : calls) {
    expressions.push_back(with_arguments_in(call, keyed));
    branch.arguments.emplace(number, columns.emplace_back(builder.fresh(call)));
  }
  const std::size_t index = builder.fresh_table_index();
  auto root = make_uniq<duckdb::LogicalAggregate>(index, builder.fresh_table_index(), std::move(expressions));
  for (const Term& group : groups) root->groups.push_back(column_at(root->groups.size(), group.type()));
  RegroupNode node{groups.size(), finish_subplan(builder, std::move(root), types_of(keyed.terms()))};
  const std::string detail = describe({columns.begin() + std::ssize(groups), columns.end()});
  branch.rows = builder.make(std::move(node), builder.project_keyed(std::move(input), keyed), columns, detail);
  return branch;
}

Rows unite(Builder& builder, std::vector<Branch> branches, std::vector<Aggregation> calls) {
  // The operator checks a picked or recomputed value against this last count, of the group's own rows.
  const bool counts_own_rows = std::ranges::count(calls, Function::branch_value, &Aggregation::function) != 0;
  if (counts_own_rows) {
    branches[0].arguments.emplace(calls.size(), boolean(true));
    calls.push_back(count_of(boolean(true)));
  }
  std::vector<Rows> parts;
  const std::size_t groups = branches[0].groups.size();
  Terms names = builder.fresh(branches[0].groups);
  for (Aggregation& call : calls) call.argument = names.emplace_back(builder.fresh(call.argument));
  for (Branch& branch : branches) {
    Terms values = branch.groups;
    for (std::size_t number = 0; number < calls.size(); ++number) {
      const auto own = branch.arguments.find(number);
      values.push_back(own != branch.arguments.end() ? own->second : null_of(calls[number].argument.type()));
    }
    parts.push_back(builder.project(std::move(branch.rows), values, names));
  }
  Rows rows = builder.group(builder.union_all(std::move(parts)),
                            {names.begin(), names.begin() + static_cast<int>(groups)}, calls);
  if (counts_own_rows) {
    std::get<AggregateNode>(rows.node.operation).calls.pop_back();
    rows.node.types.pop_back();
    rows.columns.pop_back();
  }
  return rows;
}

}  // namespace

std::optional<Function> linear_function(const BoundAggregate& call) {
  constexpr std::pair<std::string_view, Function> functions[] = {
      {"count", Function::count},
      {"count_star", Function::count},
      {"sum", Function::sum},
      {"avg", Function::avg},
      {"mean", Function::avg},
      {"var_pop", Function::var_pop},
      {"var_samp", Function::var_samp},
      {"variance", Function::var_samp},
      {"stddev_pop", Function::stddev_pop},
      {"stddev_samp", Function::stddev_samp},
      {"stddev", Function::stddev_samp},
      {"covar_pop", Function::covar_pop},
      {"covar_samp", Function::covar_samp},
      {"corr", Function::corr},
  };
  for (const auto& [name, function] : functions) {
    if (name == call.function.name && (function == Function::count || is_summable(call.children[0]->return_type))) {
      return function;
    }
  }
  return std::nullopt;
}

Term linear_argument(ClientContext& context, const Terms& arguments, Terms conditions) {
  Term argument = arguments.empty() ? boolean(true) : arguments[0];
  if (arguments.size() == 1 && argument.type().IsNested()) {
    // Only count takes such a value, and CASE takes no arrays.
    conditions.push_back(is_not_null(std::exchange(argument, boolean(true))));
  } else if (arguments.size() == 2) {
    argument = call(context, "row", arguments);
    conditions = conditions + Terms{is_not_null(arguments[0]), is_not_null(arguments[1])};
  }
  return conditions.empty() ? argument : if_then(all_of(conditions), argument, null_of(argument.type()));
}

std::optional<Pick> as_pick(ClientContext& context, const BoundAggregate& call) {
  const Terms arguments = terms_of(call.children);
  const auto is = [&](std::initializer_list<std::string_view> names) { return is_one_of(call.function.name, names); };
  if (arguments.empty() || call.return_type != arguments[0].type()) return std::nullopt;
  const Term& value = arguments[0];
  if (is({"first", "last", "arbitrary", "any_value"})) {
    const Term order = call.order_bys ? sort_key(context, picking_order(call)) : boolean(true);
    return Pick{value, order, true, is({"any_value"}) ? Terms{is_not_null(value)} : Terms()};
  }
  if (call.order_bys || arguments.size() > 2) return std::nullopt;
  const auto by_last_argument = [&](bool wants_least, Terms conditions) {
    add_term(is_not_null(arguments.back()), conditions);
    // Unlike a comparison, these take a TIMETZ by its local time first.
    const Term& rank = arguments.back();
    return Pick{value, rank.type().id() == LogicalTypeId::TIME_TZ ? rank : collated(context, rank), wants_least,
                std::move(conditions)};
  };
  if (arguments.size() == 1) {
    if (is({"min", "bool_and", "max", "bool_or"})) return by_last_argument(is({"min", "bool_and"}), {});
  } else {
    if (is({"arg_min", "argmin", "min_by"})) return by_last_argument(true, {is_not_null(value)});
    if (is({"arg_max", "argmax", "max_by"})) return by_last_argument(false, {is_not_null(value)});
    if (is({"arg_min_null", "arg_max_null"})) return by_last_argument(is({"arg_min_null"}), {});
  }
  return std::nullopt;
}

Term as_aggregate(const duckdb::BoundWindowExpression& window) {
  duckdb::vector<ExpressionPtr> arguments;
  for (const ExpressionPtr& child : window.children) arguments.push_back(child->Copy());
  return make_uniq<BoundAggregate>(
      *window.aggregate, std::move(arguments), window.filter_expr ? window.filter_expr->Copy() : nullptr,
      window.bind_info ? window.bind_info->Copy() : nullptr,
      window.distinct ? duckdb::AggregateType::DISTINCT : duckdb::AggregateType::NON_DISTINCT);
}

bool follows_row_order(const std::string& function) {
  return is_one_of(function, {"first", "last", "arbitrary", "any_value", "list", "array_agg", "string_agg",
                              "group_concat", "listagg"});
}

bool depends_on_row_order(const BoundAggregate& call) {
  return !call.order_bys && follows_row_order(call.function.name);
}

Rows aggregate(Builder& builder, Rows input, const Terms& groups, const Terms& calls) {
  const auto is_plain = [](const Term& term) {
    return linear_function(term->Cast<BoundAggregate>()) && !term->Cast<BoundAggregate>().IsDistinct();
  };
  const bool is_linear = std::ranges::all_of(calls, is_plain);
  std::optional<SharedRows> shared;
  if (!is_linear) shared = builder.share(builder.keep(std::move(input), columns_in(groups + calls)));

  // The first branch is the input itself, which makes each group exist.
  std::vector<Branch> branches;
  branches.push_back({shared ? shared->use() : std::move(input), groups, {}});  // NOLINT(bugprone-use-after-move)
  std::vector<Aggregation> linear;
  std::vector<QuantilesOfValues> sorted;
  std::map<std::size_t, Term> recomputed;
  for (const Term& term : calls) {
    const auto& call = term->Cast<BoundAggregate>();
    const std::size_t number = linear.size();
    const std::optional<Function> function = linear_function(call);
    linear.push_back({function.value_or(Function::branch_value), builder.fresh(term), call.return_type});
    if (is_plain(term)) {
      linear.back().argument = linear_argument(builder.context(), terms_of(call.children), filter_of(call));
      branches[0].arguments.emplace(number, linear.back().argument);
      if (is_linear && call.children.empty() && !call.filter) linear.back().function = Function::count_rows;
    } else if (function) {
      branches.push_back(distinct_branch(builder, shared->use(), groups, call, number));
      linear.back().argument = branches.back().arguments.at(number);
    } else if (std::optional<Pick> pick = as_pick(builder.context(), call)) {
      branches.push_back(pick_branch(builder, builder.filter(shared->use(), filter_of(call)), groups, *pick, number));
    } else if (is_plain_mode(call)) {
      branches.push_back(branch_of_results(mode(builder, shared->use(), groups, call), {number}));
    } else if (as_quantile(call)) {
      auto same = std::ranges::find_if(sorted, [&](const QuantilesOfValues& other) { return other.takes(call); });
      if (same == sorted.end()) same = sorted.emplace(same);
      same->calls.push_back(term);
      same->numbers.push_back(number);
    } else {
      recomputed.emplace(number, term);
    }
  }
  for (const auto& [own, numbers] : sorted)
    branches.push_back(branch_of_results(quantiles(builder, shared->use(), groups, own), numbers));
  if (!recomputed.empty()) branches.push_back(recomputed_branch(builder, shared->use(), groups, recomputed));
  Rows result = is_linear ? builder.group(std::move(branches[0].rows), groups, linear)
                          : unite(builder, std::move(branches), std::move(linear));
  result.node.detail = describe(calls) + (calls.empty() || groups.empty() ? "" : " ") + result.node.detail;
  return result;
}

}  // namespace lakelet
