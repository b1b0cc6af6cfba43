// Ties among the rows of a group.
//
// An aggregate that minds the order of its rows is certain if it gives the same when its ties are settled by the least
// value and by the greatest. A group's other results are certain if all its rows are.
#include "plan/translation/aggregates.h"
#include "views/ties/given_orders.h"
#include "views/ties/rules.h"
#include "views/ties/shuffles.h"

namespace lakelet {
namespace {

using AggregateCall = duckdb::BoundAggregateExpression;

bool picks_least(const std::string& name) {
  return name.starts_with("arg_min") || is_one_of(name, {"argmin", "min_by"});
}

bool picks_greatest(const std::string& name) {
  return name.starts_with("arg_max") || is_one_of(name, {"argmax", "max_by"});
}

Term with_ties_settled(const AggregateCall& call, duckdb::OrderType direction, duckdb::OrderByNullType nulls) {
  ExpressionPtr copy = call.Copy();
  auto& order = copy->Cast<AggregateCall>().order_bys;
  if (!order) order = make_uniq<duckdb::BoundOrderModifier>();
  order->orders.emplace_back(direction, nulls, call.children[0]->Copy());
  return copy;
}

Term of_distinct_values(const Term& call) {
  ExpressionPtr copy = call.copy();
  copy->Cast<AggregateCall>().aggr_type = duckdb::AggregateType::DISTINCT;
  return copy;
}

class Grouping {
 public:
  Grouping(duckdb::LogicalAggregate& source, Answers input)
      : analysis_(*input.analysis),
        source_(source),
        input_(std::move(input)),
        output_{&analysis_,
                make_uniq<duckdb::LogicalAggregate>(analysis_.fresh_table_index(), analysis_.fresh_table_index(),
                                                    duckdb::vector<ExpressionPtr>())},
        grouping_(output_.plan->Cast<duckdb::LogicalAggregate>()) {
    grouping_.groupings_index = analysis_.fresh_table_index();
    grouping_.grouping_sets = source.grouping_sets;
    grouping_.grouping_functions = source.grouping_functions;
  }

  Answers run(bool ignores_order) {
    const Term is_unsteady = add_keys();
    for (const ExpressionPtr& expression : source_.expressions) {
      if (!ignores_order && collects_rows(expression->Cast<AggregateCall>().function.name)) {
        output_.cells.push_back(of_collected_rows(expression->Cast<AggregateCall>(), is_unsteady));
        continue;
      }
      const Term call = input_.with_arguments(*expression);
      const Term is_unknown = in_any_row(either({is_unsteady, input_.depends_on_doubt(*expression)}));
      Cell result{add_call(call)};
      if (!ignores_order && depends_on_row_order(call->Cast<AggregateCall>().function.name)) {
        result = with_ties(call->Cast<AggregateCall>(), result.value, is_unknown);
      }
      output_.cells.push_back(doubted_if(is_unknown, Doubt::open, result));
    }
    for (idx_t i = 0; i < grouping_.grouping_functions.size(); ++i) {
      output_.cells.push_back({Term(LogicalType::BIGINT, {grouping_.groupings_index, i})});
    }
    grouping_.children.push_back(std::move(input_.plan));
    output_.project();
    return std::move(output_);
  }

 private:
  Term add_key(const Term& key) {
    grouping_.groups.push_back(key.copy());
    return {key.type(), {grouping_.group_index, grouping_.groups.size() - 1}};
  }

  Term add_call(const Term& call) {
    grouping_.expressions.push_back(call.copy());
    return {call.type(), {grouping_.aggregate_index, grouping_.expressions.size() - 1}};
  }

  Term in_any_row(const Term& flag) { return is_never(flag) ? flag : add_call(analysis_.aggregate("bool_or", {flag})); }

  /// Gives the flag of the input's rows that leave their group's rows in doubt.
  Term add_keys() {
    const GroupKeys keys = input_.evaluate_keys(source_.groups);
    for (const Cell& key : keys.cells) {
      output_.cells.push_back(
          {add_key(key.value), is_never(key.doubt) ? key.doubt : add_call(analysis_.aggregate("max", {key.doubt}))});
    }
    Term is_stray = keys.is_stray;
    if (grouping_.grouping_sets.size() > 1) input_.give_up_if(std::exchange(is_stray, boolean(false)));
    if (!is_never(is_stray)) {
      // A row whose key is in doubt may be a group of its own, or join any that agrees with it in the other keys.
      for (duckdb::GroupingSet& set : grouping_.grouping_sets) set.insert(grouping_.groups.size());
      add_key(if_then(is_stray, input_.add_window(row_number_over({}, {})), null_of(LogicalType::BIGINT)));
    }
    if (const Term may_leave = either({input_.is_optional, is_stray}); !is_never(may_leave) && !keys.cells.empty()) {
      output_.is_optional = unless(in_any_row(unless(may_leave, boolean(true))), boolean(true));
    }
    return either({input_.is_optional, input_.anywhere(is_stray, keys.certain)});
  }

  Term differ(const Term& one, const Term& other) {
    const Term first = add_call(one);
    return compare(ExpressionType::COMPARE_DISTINCT_FROM, first, add_call(other));
  }

  Term find_ties(const AggregateCall& call) {
    using enum duckdb::OrderByNullType;
    if (call.children.size() < 3) {
      return differ(with_ties_settled(call, duckdb::OrderType::ASCENDING, NULLS_LAST),
                    with_ties_settled(call, duckdb::OrderType::DESCENDING, NULLS_FIRST));
    }
    // The heap of arg_max(value, key, n) can end the same for both orders and otherwise for a third.
    const Term keys = analysis_.aggregate("count", {*call.children[1]}, call.filter ? *call.filter : *boolean(true));
    return differ(keys, of_distinct_values(keys));
  }

  /// A list or a text. Doubts about the keys of its order can only shuffle it.
  Cell of_collected_rows(const AggregateCall& source, const Term& is_unsteady) {
    const Term evaluated = input_.with_arguments(source);
    const auto& call = evaluated->Cast<AggregateCall>();
    const Term filter = call.filter ? Term(*call.filter) : boolean(true);
    Terms ties{find_ties(call)};
    Terms keys{boolean(true)};
    const auto count_keys = [&] {
      return of_distinct_values(analysis_.aggregate("count", {lakelet::call(analysis_.context, "row", keys)}, filter));
    };
    for (std::size_t i = 0; source.order_bys && i < source.order_bys->orders.size(); ++i) {
      const duckdb::BoundOrderByNode& key = source.order_bys->orders[i];
      ties.push_back(in_any_row(input_.depends_on_doubt(*key.expression)));
      const Term without_key = count_keys();
      keys.emplace_back(*call.order_bys->orders[i].expression);
      if (is_unordered_key(key)) ties.push_back(differ(without_key, count_keys()));
    }
    Cell result{add_call(evaluated)};
    const Term doubt =
        doubt_of_shuffled_call(analysis_.context, call, [&](const Term& other) { return add_call(other); });
    result.doubt = if_then(either(ties), doubt, result.doubt);
    const Term has_unknown_rows = either({is_unsteady, input_.depends_on_doubt(*source.children[0]),
                                          source.filter ? input_.depends_on_doubt(*source.filter) : boolean(false)});
    return doubted_if(in_any_row(has_unknown_rows), Doubt::open, result);
  }

  Cell with_ties(const AggregateCall& call, const Term& value, const Term& is_unknown) {
    const std::string& name = call.function.name;
    const Term is_tied = find_ties(call);
    const bool picks_by_key = (picks_least(name) || picks_greatest(name)) && call.children.size() == 2;
    const bool picks_one_row = !call.order_bys && (picks_by_key || follows_row_order(name));
    if (!picks_one_row || !analysis_.examines_next_choice()) return doubted_if(is_tied, Doubt::open, {value});
    return {list_picks(call, value, unless(is_unknown, is_tied))};
  }

  /// Gives a tied group one optional row for each row that the call may pick, and the call's value in those.
  Term list_picks(const AggregateCall& call, const Term& value, const Term& is_tied) {
    const std::string& name = call.function.name;
    const Term argument = *call.children[0];
    const bool has_key = call.children.size() == 2;
    const bool skips_nulls = name == "any_value" || (has_key && name.find("_null") == std::string::npos);
    Terms conditions;
    if (call.filter) conditions.emplace_back(*call.filter);
    if (skips_nulls) conditions.push_back(is_not_null(argument));
    const auto over_candidates = [&](const char* function, const Term& term) {
      return add_call(analysis_.aggregate(function, {term}, all_of(conditions)));
    };
    Terms lists{over_candidates("list", argument)};
    if (has_key) lists.push_back(over_candidates("list", *call.children[1]));
    const Terms items = output_.expand_if(is_tied, lists);
    if (has_key) {
      const Term best = over_candidates(picks_least(name) ? "min" : "max", *call.children[1]);
      output_.keep_if(
          if_then(is_tied, compare(ExpressionType::COMPARE_NOT_DISTINCT_FROM, items[1], best), boolean(true)));
    }
    return if_then(is_tied, items[0], value);
  }

  TieAnalysis& analysis_;
  duckdb::LogicalAggregate& source_;
  Answers input_;
  Answers output_;
  duckdb::LogicalAggregate& grouping_;
};

}  // namespace

bool depends_on_row_order(const std::string& function) {
  return follows_row_order(function) || picks_least(function) || picks_greatest(function) || function == "mode";
}

Answers aggregate_answers(duckdb::LogicalAggregate& source, Answers input, bool ignores_order) {
  return Grouping(source, std::move(input)).run(ignores_order);
}

}  // namespace lakelet
