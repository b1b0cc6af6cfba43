// Two inequalities in opposite directions say that two intervals overlap: left.start <= right.end, and right.start <=
// left.end. A point is an interval that ends where it starts, and a band is an interval around a point. The join's
// filter applies the exact condition, so strictness is ignored here, and a bound may be a little too wide.
#include "plan/translation/ranges.h"

#include <cmath>
#include <duckdb/common/type_visitor.hpp>

#include "plan/retirement/time_conditions.h"
#include "plan/retirement/time_functions.h"

namespace lakelet {
namespace {

using duckdb::ExpressionClass;

/// `small` is at most `large` in every pair. NULL sorts above all, which is just right for a `large` that is open.
struct Inequality {
  Term small;
  Term large;
  /// Whether a NULL in `small` passes.
  bool is_small_open = false;
  /// The values that no pair has a NULL in.
  Terms required{};
};

Terms parts_of(const Term& term, ExpressionType conjunction) {
  if (conjunction == ExpressionType::CONJUNCTION_AND && term->GetExpressionType() == ExpressionType::OPERATOR_NOT) {
    // An overlap is often written as NOT (a.end < b.start OR b.end < a.start). What else is negated says nothing here.
    Terms opposites;
    for (const Term& part :
         parts_of(*term->Cast<duckdb::BoundOperatorExpression>().children[0], ExpressionType::CONJUNCTION_OR)) {
      const std::optional<JoinCondition> condition = as_condition(part);
      if (!condition || !condition->is_inequality()) continue;
      opposites.push_back(
          compare(duckdb::NegateComparisonExpression(condition->comparison), condition->left, condition->right));
    }
    return opposites;
  }
  if (term->GetExpressionType() != conjunction) return {term};
  Terms parts;
  for (const ExpressionPtr& child : term->Cast<duckdb::BoundConjunctionExpression>().children) {
    parts = parts + parts_of(*child, conjunction);
  }
  return parts;
}

/// Whether `term` is `tested`, or a cast of it.
bool is_null_with(const Term& term, const Term& tested) {
  return term == tested || (term->GetExpressionClass() == ExpressionClass::BOUND_CAST &&
                            is_null_with(*term->Cast<duckdb::BoundCastExpression>().child, tested));
}

/// Takes off a cast that at most rounds a number as a double does.
Term without_widening(const Term& number) {
  if (number->GetExpressionClass() != ExpressionClass::BOUND_CAST) return number;
  const Term child = *number->Cast<duckdb::BoundCastExpression>().child;
  const bool is_exact = child.type().IsIntegral() && !number.type().IsFloating();
  return is_exact || number.type().id() == LogicalTypeId::DOUBLE ? child : number;
}

class InequalityFinder {
 public:
  InequalityFinder(ClientContext& context, const JoinRule& rule, const Terms& left, const Terms& right)
      : context_(context), left_(left), right_(right) {
    for (const JoinCondition& condition : rule.conditions) {
      evaluated_ = evaluated_ + Terms{condition.left, condition.right};
    }
    for (const JoinCondition& condition : rule.conditions) add_comparison(condition, {});
    for (const Term& predicate : parts_of(all_of(rule.predicates + rule.filters), ExpressionType::CONJUNCTION_AND)) {
      // A parameter stands for now(), which is in neither side's rows.
      if (predicate->HasParameter()) continue;
      add_open_end(predicate);
      add_common_part(predicate);
      add_numeric_distances(predicate);
      for (const OrderConstraint& found : order_constraints_in(*predicate, false)) {
        if (found.is_equality) continue;
        if (found.allowance == 0) {
          add_comparison({*found.earlier, ExpressionType::COMPARE_LESSTHANOREQUALTO, *found.later}, {});
        } else {
          add_distance(*found.earlier, *found.later, static_cast<double>(found.allowance) / one_second);
        }
      }
    }
  }

  const std::vector<Inequality>& found() const { return found_; }
  bool is_of_left(const Term& term) const { return is_of(term, left_); }

 private:
  static bool is_of(const Term& term, const Terms& side) {
    const Terms columns = columns_in({term});
    return !columns.empty() && intersection(columns, side) == columns;
  }
  bool are_on_both_sides(const Term& a, const Term& b) const {
    return (is_of(a, left_) && is_of(b, right_)) || (is_of(a, right_) && is_of(b, left_));
  }
  /// Whether the term could raise an error that DuckDB would not. A bound is computed for every row of its side. DuckDB
  /// does that only for the operands of the join's own comparisons, and computes anything else for pairs alone.
  bool may_fail(const Term& term) const { return term->CanThrow() && !contains(evaluated_, term); }

  /// The pairs pass the comparison, or have a NULL in one of `open`.
  void add_comparison(JoinCondition condition, const Terms& open) {
    if (!is_range(condition) || !are_on_both_sides(condition.left, condition.right)) return;
    if (wants_greater(condition.comparison)) condition = condition.flipped();
    Inequality inequality{condition.left, condition.right};
    bool is_closed = open.empty();
    for (Term* bound : {&inequality.small, &inequality.large}) {
      const bool is_open = may_fail(*bound) ||
                           std::ranges::any_of(open, [&](const Term& tested) { return is_null_with(*bound, tested); });
      if (may_fail(*bound)) *bound = null_on_error(*bound);
      if (bound == &inequality.small) inequality.is_small_open = is_open;
      is_closed = is_closed && !is_open;
    }
    if (is_closed) inequality.required = {inequality.small, inequality.large};
    found_.push_back(std::move(inequality));
  }

  /// Finds `until IS NULL OR time < until`.
  void add_open_end(const Term& predicate) {
    Terms open;
    Terms others;
    for (const Term& part : parts_of(predicate, ExpressionType::CONJUNCTION_OR)) {
      if (part->GetExpressionType() == ExpressionType::OPERATOR_IS_NULL) {
        open.emplace_back(*part->Cast<duckdb::BoundOperatorExpression>().children[0]);
      } else {
        others.push_back(part);
      }
    }
    const std::optional<JoinCondition> condition = others.size() == 1 ? as_condition(others[0]) : std::nullopt;
    const auto is_compared = [&](const Term& tested) {
      return is_null_with(condition->left, tested) || is_null_with(condition->right, tested);
    };
    if (condition && !open.empty() && std::ranges::all_of(open, is_compared)) add_comparison(*condition, open);
  }

  /// Finds `greatest(a.start, b.start) <= least(a.end, b.end)`. Those two functions pass over a NULL.
  void add_common_part(const Term& predicate) {
    std::optional<JoinCondition> condition = as_condition(predicate);
    if (!condition || !condition->is_inequality()) return;
    if (wants_greater(condition->comparison)) condition = condition->flipped();
    const auto* starts = call_of(*condition->left, {"greatest"});
    const auto* ends = call_of(*condition->right, {"least"});
    if (starts == nullptr || ends == nullptr || starts->return_type.IsNested()) return;
    for (const Term& start : terms_of(starts->children)) {
      for (const Term& end : terms_of(ends->children))
        add_comparison({start, condition->comparison, end}, {start, end});
    }
  }

  /// Finds `a - b <= 5` and `abs(a - b) <= 5`, also with BETWEEN.
  void add_numeric_distances(const Term& predicate) {
    if (predicate->GetExpressionClass() == ExpressionClass::BOUND_BETWEEN) {
      const auto& range = predicate->Cast<duckdb::BoundBetweenExpression>();
      add_numeric_distances(compare(range.LowerComparisonType(), *range.input, *range.lower));
      return add_numeric_distances(compare(range.UpperComparisonType(), *range.input, *range.upper));
    }
    std::optional<JoinCondition> condition = as_condition(predicate);
    if (condition && constant_in(*condition->left) != nullptr) condition = condition->flipped();
    const duckdb::Value* limit = condition && condition->is_inequality() ? constant_in(*condition->right) : nullptr;
    if (limit == nullptr || !limit->type().IsNumeric() || !std::isfinite(limit->GetValue<double>())) return;
    const Term distance = without_widening(condition->left);
    const auto* size = call_of(*distance, {"abs", "@"});
    const auto* difference = call_of(size != nullptr ? *size->children[0] : *distance, {"-"});
    if (difference == nullptr || difference->children.size() != 2) return;
    const Term a = *difference->children[0];
    const Term b = *difference->children[1];
    if (!a.type().IsNumeric() || !b.type().IsNumeric()) return;
    if (!wants_greater(condition->comparison)) {
      add_distance(a, b, limit->GetValue<double>());
      if (size != nullptr) add_distance(b, a, limit->GetValue<double>());
    } else if (size == nullptr && !a.type().IsFloating()) {
      // A difference of floats can be NaN, which is above any limit whichever of the two is greater.
      add_distance(b, a, -limit->GetValue<double>());
    }
  }

  /// `small` is at most `large` plus the allowance, which is in seconds for times. The right's value takes the
  /// allowance, so that the left's rows stay points.
  void add_distance(const Term& small, const Term& large, double allowance) {
    if (!are_on_both_sides(small, large) || may_fail(small) || may_fail(large)) return;
    Inequality inequality{as_real(small), as_real(large), false, {small, large}};
    const bool moves_small = !is_of_left(small);
    Term& moved = moves_small ? inequality.small : inequality.large;
    // This covers the rounding of the query's own difference, and that of the doubles here.
    const double error = small.type().id() == LogicalTypeId::FLOAT ? 1e-6 : 1e-14;
    const auto real = [](double value) { return Term(duckdb::Value::DOUBLE(value)); };
    const Term size =
        call(context_, "least", {call(context_, "abs", {moved}), real(std::numeric_limits<double>::max())});
    const Term margin =
        call(context_, "+", {call(context_, "*", {size, real(error)}), real(allowance + std::abs(allowance) * error)});
    moved = call(context_, moves_small ? "-" : "+", {moved, margin});
    found_.push_back(std::move(inequality));
  }

  Term as_real(const Term& value) const {
    if (!is_time(value.type())) return cast_to(context_, value, LogicalType::DOUBLE);
    // An infinite time has no epoch.
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const Term seconds = call(context_, "epoch", {value});
    const Term is_earliest =
        compare(ExpressionType::COMPARE_EQUAL, value, duckdb::Value::NegativeInfinity(value.type()));
    return if_then(is_not_null(seconds), seconds,
                   if_then(is_earliest, duckdb::Value::DOUBLE(-infinity), duckdb::Value::DOUBLE(infinity)));
  }

  ClientContext& context_;
  const Terms& left_;
  const Terms& right_;
  Terms evaluated_;
  std::vector<Inequality> found_;
};

/// Makes a NULL in an open `small` sort below all, by putting a flag before each value of the inequalities.
void lower_open_starts(ClientContext& context, std::vector<Inequality>& chosen) {
  if (std::ranges::none_of(chosen, &Inequality::is_small_open)) return;
  for (auto& [small, large, is_small_open, required] : chosen) {
    small = call(context, "row", {is_small_open ? is_not_null(small) : boolean(true), small});
    large = call(context, "row", {boolean(true), large});
  }
}

/// Guesses how well two inequalities narrow a search. A side of points is best, and needs no tree. Next come two that
/// look like an overlap: they are of one type, and neither is like the `a.id < b.id` that keeps each pair once.
std::pair<int, int> merit_of(const Inequality& up, const Inequality& down) {
  const auto count = [](std::initializer_list<bool> tests) {
    return static_cast<int>(std::ranges::count(tests, true));
  };
  const auto crosses = [](const Inequality& own) { return own.small->ToString() != own.large->ToString(); };
  return {count({up.small == down.large, up.large == down.small}),
          count({up.small.type() == down.small.type(), crosses(up), crosses(down)})};
}

/// Picks one inequality, or two in opposite directions, of which the one with the left's `small` comes first.
std::vector<Inequality> choose(ClientContext& context, const InequalityFinder& finder, bool& is_two_sided) {
  std::vector<Inequality> chosen{finder.found()[0]};
  std::optional<std::pair<int, int>> best;
  for (const Inequality& up : finder.found()) {
    for (const Inequality& down : finder.found()) {
      if (!finder.is_of_left(up.small) || finder.is_of_left(down.small) || merit_of(up, down) <= best) continue;
      best = merit_of(up, down);
      chosen = {up, down};
    }
  }
  is_two_sided = chosen.size() == 2;
  if (is_two_sided || finder.found().size() == 1) return chosen;
  // In a descending order, an inequality has the other direction.
  const Inequality& second = finder.found()[1];
  if (second.required.empty() || second.small.type().IsNested()) return chosen;
  chosen.push_back(
      {sort_key(context, second.large, false), sort_key(context, second.small, false), false, second.required});
  if (!finder.is_of_left(chosen[0].small)) std::swap(chosen[0], chosen[1]);
  return chosen;
}

}  // namespace

bool is_range(const JoinCondition& condition) {
  return condition.is_inequality() &&
         !duckdb::TypeVisitor::Contains(condition.left.type(), [](const LogicalType& part) {
           return part.id() == LogicalTypeId::BIT || part.id() == LogicalTypeId::VARIANT;
         });
}

std::optional<JoinRanges> ranges_of(ClientContext& context, const JoinRule& rule, const Terms& left,
                                    const Terms& right) {
  const InequalityFinder finder(context, rule, left, right);
  if (finder.found().empty()) return std::nullopt;
  bool is_two_sided = false;
  std::vector<Inequality> chosen = choose(context, finder, is_two_sided);
  lower_open_starts(context, chosen);
  const Inequality& first = chosen.front();
  const Inequality& last = chosen.back();
  JoinRanges ranges{{first.small, last.large, first.small, last.large},
                    {last.small, first.large, last.small, first.large},
                    chosen.size() == finder.found().size() ? RangeKind::tight : RangeKind::loose,
                    is_two_sided};
  if (chosen.size() == 1) {
    ranges.left = {.start = first.small, .least = first.small};
    ranges.right = {.start = first.large, .greatest = first.large};
    if (!finder.is_of_left(first.small)) std::swap(ranges.left, ranges.right);
  }
  for (const Inequality& inequality : finder.found()) {
    for (const Term& value : inequality.required) {
      add_term(is_not_null(value), (finder.is_of_left(value) ? ranges.left : ranges.right).conditions);
    }
  }
  return ranges;
}

}  // namespace lakelet
