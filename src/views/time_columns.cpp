#include "views/time_columns.h"

#include <regex>

#include "catalog/sql_object.h"
#include "plan/retirement/time_functions.h"
#include "plan/translation/bound_query.h"
#include "plan/translation/translator.h"
#include "views/view_planning.h"
#include "views/view_time.h"

namespace lakelet {
namespace {

/// What a column's value takes from the time. A condition that only decides which rows there are adds nothing.
struct TimeUse {
  /// Expressions of the time alone.
  Terms values{};
  /// Whether the column is just the one value, in every row.
  bool is_whole = false;

  void add(const TimeUse& other) {
    is_whole = is_whole && other.is_whole && values == other.values;
    for (const Term& value : other.values) add_term(value, values);
  }
};

/// Follows the time through a bound plan, from its leaves to its columns.
class TimeTracer {
 public:
  explicit TimeTracer(ClientContext& context) : context_(context) {}

  std::vector<TimeUse> trace(LogicalOperator& source) {
    const std::vector<TimeUse> own = uses_of_new_columns(source);
    const std::vector<duckdb::ColumnBinding> columns = source.GetColumnBindings();
    const std::size_t first_own = columns.size() - std::min(own.size(), columns.size());
    std::vector<TimeUse> all;
    for (const duckdb::ColumnBinding& column : columns) {
      TimeUse& use = columns_[{column.table_index, column.column_index}];
      if (all.size() >= first_own) use = own[all.size() - first_own];
      all.push_back(use);
    }
    return all;
  }

 private:
  /// Gives the operator's last columns. It passes on those before them, or they owe nothing to the time.
  std::vector<TimeUse> uses_of_new_columns(LogicalOperator& source) {
    using enum duckdb::LogicalOperatorType;
    switch (source.type) {
      case LOGICAL_PROJECTION:
      case LOGICAL_WINDOW:
      case LOGICAL_UNNEST:
        trace(*source.children[0]);
        return uses_of(source.expressions);
      case LOGICAL_AGGREGATE_AND_GROUP_BY:
        return of_groups(source.Cast<duckdb::LogicalAggregate>());
      case LOGICAL_EXPRESSION_GET: {
        trace(*source.children[0]);
        std::vector<TimeUse> uses;
        for (const auto& row : source.Cast<duckdb::LogicalExpressionGet>().expressions) unite(uses, uses_of(row));
        return uses;
      }
      case LOGICAL_UNION: {
        std::vector<TimeUse> uses;
        for (const duckdb::unique_ptr<LogicalOperator>& branch : source.children) unite(uses, trace(*branch));
        return uses;
      }
      case LOGICAL_EXCEPT:
      case LOGICAL_INTERSECT:
        return trace(*source.children[0]);
      case LOGICAL_PIVOT:
        return of_pivot(source.Cast<duckdb::LogicalPivot>());
      case LOGICAL_MATERIALIZED_CTE:
        ctes_[source.Cast<duckdb::LogicalCTE>().table_index] = trace(*source.children[0]);
        return trace(*source.children[1]);
      case LOGICAL_RECURSIVE_CTE:
        return of_recursion(source.Cast<duckdb::LogicalCTE>());
      case LOGICAL_CTE_REF:
        return ctes_[source.Cast<duckdb::LogicalCTERef>().cte_index];
      case LOGICAL_DELIM_JOIN:
        trace(*source.children[0]);
        outer_rows_.push_back(uses_of(source.Cast<duckdb::LogicalComparisonJoin>().duplicate_eliminated_columns));
        trace(*source.children[1]);
        outer_rows_.pop_back();
        return {};
      case LOGICAL_DELIM_GET:
        return outer_rows_.empty() ? std::vector<TimeUse>() : outer_rows_.back();
      default:
        for (const duckdb::unique_ptr<LogicalOperator>& child : source.children) trace(*child);
        if (source.type == LOGICAL_GET) trace_items(source.Cast<duckdb::LogicalGet>());
        return {};
    }
  }

  /// The list of an UNNEST in FROM is the first column of the projection below it.
  void trace_items(duckdb::LogicalGet& source) {
    if (source.function.name != "unnest" || source.children.empty() || source.children[0]->expressions.empty()) return;
    columns_[{source.table_index, 0}] = of_items(*source.children[0]->expressions[0]);
  }

  static void unite(std::vector<TimeUse>& uses, const std::vector<TimeUse>& more) {
    if (uses.empty()) uses = more;
    for (std::size_t i = 0; i < std::min(uses.size(), more.size()); ++i) uses[i].add(more[i]);
  }

  std::vector<TimeUse> of_groups(duckdb::LogicalAggregate& source) {
    trace(*source.children[0]);
    std::vector<TimeUse> uses = uses_of(source.groups);
    for (TimeUse& key : uses) key.is_whole = key.is_whole && source.grouping_sets.size() <= 1;
    std::ranges::move(uses_of(source.expressions), std::back_inserter(uses));
    uses.resize(uses.size() + source.grouping_functions.size());
    return uses;
  }

  /// Its input has the groups, a list for each aggregate, and a list of names. Each name gets a column of each
  /// aggregate.
  std::vector<TimeUse> of_pivot(duckdb::LogicalPivot& source) {
    const std::vector<TimeUse> input = trace(*source.children[0]);
    const std::size_t groups = source.bound_pivot.group_count;
    std::vector<TimeUse> uses;
    for (std::size_t i = 0; i < source.bound_pivot.types.size(); ++i) {
      uses.push_back(input.at(i < groups ? i : groups + (i - groups) % source.bound_pivot.aggregates.size()));
    }
    return uses;
  }

  /// In each round the time can reach one more column.
  std::vector<TimeUse> of_recursion(duckdb::LogicalCTE& source) {
    std::vector<TimeUse>& uses = ctes_[source.table_index] = trace(*source.children[0]);
    const auto timed = [&] {
      return std::ranges::count_if(uses, [](const TimeUse& use) { return !use.values.empty(); });
    };
    for (std::ptrdiff_t before = -1; std::exchange(before, timed()) != timed();)
      unite(uses, trace(*source.children[1]));
    return uses;
  }

  std::vector<TimeUse> uses_of(const duckdb::vector<ExpressionPtr>& expressions) {
    std::vector<TimeUse> uses;
    for (const ExpressionPtr& expression : expressions) uses.push_back(use_of(*expression));
    return uses;
  }

  TimeUse use_of(const Expression& expression) {
    using enum duckdb::ExpressionClass;
    // Of an aggregate or a window function only the arguments count, and not the FILTER, the order or the frame.
    if (expression.GetExpressionClass() == BOUND_AGGREGATE) {
      const auto& call = expression.Cast<duckdb::BoundAggregateExpression>();
      const bool picks = is_one_of(call.function.name, {"min", "max", "first", "last", "any_value", "arbitrary"});
      if (picks && call.children.size() == 1 && !call.filter) return use_of(*call.children[0]);
      return merged(uses_of(call.children));
    }
    if (expression.GetExpressionClass() == BOUND_WINDOW) {
      const auto& call = expression.Cast<duckdb::BoundWindowExpression>();
      TimeUse use = merged(uses_of(call.children));
      if (call.default_expr) use.add(use_of(*call.default_expr));
      return use;
    }
    if (expression.GetExpressionClass() == BOUND_UNNEST) {
      return of_items(*expression.Cast<duckdb::BoundUnnestExpression>().child);
    }
    TimeUse use;
    ExpressionPtr inlined = expression.Copy();
    duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
        inlined, [&](duckdb::BoundColumnRefExpression& column, ExpressionPtr& slot) {
          const TimeUse& read = columns_[{column.binding.table_index, column.binding.column_index}];
          if (read.is_whole) {
            slot = read.values[0].copy();
          } else {
            use.add(read);
          }
        });
    const Terms values = time_values_in(context_, *inlined);
    use.add({values});
    use.is_whole = values == Terms{*inlined};
    return use;
  }

  TimeUse of_items(const Expression& list) {
    // A calendar that ends today gains rows, and keeps those that it has.
    const auto* series = call_of(list, {"range", "generate_series"});
    if (series == nullptr) return {use_of(list).values};
    return {series->children.size() > 1 ? use_of(*series->children[0]).values : Terms()};
  }

  static TimeUse merged(const std::vector<TimeUse>& parts) {
    TimeUse use;
    for (const TimeUse& part : parts) use.add(part);
    return use;
  }

  ClientContext& context_;
  std::map<std::pair<idx_t, idx_t>, TimeUse> columns_;
  std::map<idx_t, std::vector<TimeUse>> ctes_;
  /// The correlated columns of each subquery that is being traced, innermost last.
  std::vector<std::vector<TimeUse>> outer_rows_;
};

enum class Pace : std::uint8_t { every_refresh, daily, other };

/// Tries the values at a few times. Returns nothing if they stay the same, as current_schema() does, which DuckDB does
/// not tell from now().
std::optional<Pace> pace_of(Connection& connection, const Terms& values, Timestamp now, bool has_moved) {
  using namespace std::chrono_literals;
  const auto moves_each = [&](std::chrono::microseconds step) {
    return differ_between(connection, values, now, now + step, now) &&
           differ_between(connection, values, now + step, now + 2 * step, now);
  };
  if (moves_each(1s + 1ms + 1us)) return Pace::every_refresh;
  if (!moves_each(6h) && moves_each(24h)) return Pace::daily;
  // This time differs from now in every part up to the year. A later one could make a value such as a calendar huge.
  const Timestamp later = now + std::chrono::days(410) + 13h + 37min + 41s;
  return has_moved || differ_between(connection, values, now, later, now) ? std::optional(Pace::other) : std::nullopt;
}

struct TimedColumns {
  std::vector<std::string> names;
  bool moves_in_all_rows = false;
};

std::string notice_of(Pace pace, TimedColumns columns) {
  const bool is_one = columns.names.size() == 1;
  std::string names = std::move(columns.names.back());
  columns.names.pop_back();
  if (!is_one) names = fmt::format("{} and {}", fmt::join(columns.names, ", "), names);
  constexpr std::array occasions{"every refresh", "the first refresh of each day",
                                 "the first refresh after that part changes"};
  constexpr std::array causes{"the time", "the date", "a part of the time"};
  const auto which = static_cast<std::size_t>(pace);
  return fmt::format(
      "the {} {} {} on {}, so {} {} all rows of the view; compute {} in the query that reads the view, or store the "
      "time in an input table",
      is_one ? "column" : "columns", names, is_one ? "depends" : "depend", causes.at(which), occasions.at(which),
      columns.moves_in_all_rows ? "rewrites" : "can rewrite", is_one ? "it" : "them");
}

/// A volatile view's definition does not say whether it uses the time too, and binding it may open files. So its text,
/// or that of a plain view or a macro in it, must have a word that could be one of DuckDB's functions for the time.
bool may_use_time(const Snapshot& snapshot, const ViewDefinition& definition) {
  if (definition.stability != Stability::unrepeatable) return definition.stability == Stability::time;
  static const std::regex words(R"(\b(now|today|age|ago)\b|current_|localtime|transaction_timestamp)",
                                std::regex::icase);
  return std::regex_search(definition.settings.query, words) ||
         std::ranges::any_of(definition.uses, [&](const auto& use) {
           const ObjectPtr object = find_record(snapshot.records.objects, use.first);
           return object && std::regex_search(object->sql, words);
         });
}

}  // namespace

std::vector<std::string> time_notices(Session& session, const Relation& view, std::optional<Timestamp> since) {
  const ViewDefinition& definition = *view.view->definition;
  if (!may_use_time(session.snapshot(), definition)) return {};
  const Timestamp now = view.view->refreshed_at;
  Connection& connection = session.connection();
  apply_view_settings(definition.settings, now, connection);
  BoundQuery query;
  try {
    query = bind_query(connection, ViewSpecification{view.name, definition.settings}.sql());
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError&) {
    return {};  // A stored plan still works when a version that its query names has expired.
  }
  const std::vector<TimeUse> uses = TimeTracer(connection.context()).trace(*query.plan);
  std::map<Pace, TimedColumns> by_pace;
  for (std::size_t i = 0; i < query.columns.size(); ++i) {
    const Terms& values = uses.at(i).values;
    if (values.empty() || (since && !differ_between(connection, values, *since, now, now))) continue;
    const std::optional<Pace> pace = pace_of(connection, values, now, since.has_value());
    if (!pace) continue;
    TimedColumns& columns = by_pace[*pace];
    columns.names.push_back(query.columns[i].name);
    columns.moves_in_all_rows = columns.moves_in_all_rows || uses[i].is_whole;
  }
  std::vector<std::string> notices;
  for (auto& [pace, columns] : by_pace) notices.push_back(notice_of(pace, std::move(columns)));
  return notices;
}

}  // namespace lakelet
