#include "plan/retirement/floors.h"

#include <duckdb/planner/expression_iterator.hpp>

#include "plan/term.h"

namespace lakelet {
namespace {

using duckdb::Expression;
using duckdb::Value;

bool are_comparable(const Value& a, const Value& b) {
  return a.type().id() != LogicalTypeId::VARCHAR || a.IsNull() || b.IsNull() ||
         duckdb::StringValue::Get(a).size() == duckdb::StringValue::Get(b).size();
}

/// The floor of values that pass one or the other.
Floor lower_of(const Floor& a, const Floor& b) {
  if (!a || !b || !are_comparable(*a, *b)) return std::nullopt;
  return a->IsNull() || (!b->IsNull() && *b < *a) ? b : a;
}

void raise(Floor& floor, const Floor& other) {
  if (!other || (floor && (floor->IsNull() || !are_comparable(*floor, *other)))) return;
  if (!floor || other->IsNull() || *floor < *other) floor = other;
}

/// Adds a span to the watermark of a time, and converts it to `type`. Any other watermark stays as it is.
Floor moved(const Floor& floor, Nanoseconds by, const LogicalType& type) {
  if (!floor) return std::nullopt;
  if (floor->IsNull()) return Value(type);
  if (!is_time(type)) return floor;
  const std::optional<Nanoseconds> time = nanoseconds_of(*floor);
  Floor result = time ? first_time_from(*time + by, type) : std::nullopt;
  if (!result) throw FloorOutOfRange();
  return result;
}

Term with_argument(const Expression& expression, const Value& argument) {
  ExpressionPtr copy = expression.Copy();
  duckdb::ExpressionIterator::EnumerateChildren(*copy, [&](ExpressionPtr& child) {
    if (constant_in(*child) == nullptr) child = Term(argument).copy();
  });
  return copy;
}

/// Outside those years, the number and the text of a year are not in the order of time.
bool has_four_digit_year(const Value& time) {
  const std::optional<Nanoseconds> since_1970 = nanoseconds_of(time);
  return since_1970 && *since_1970 > -969 * 365 * one_day && *since_1970 < 8029 * 365 * one_day;
}

}  // namespace

std::size_t Floors::add(Quantity quantity) {
  quantities_.push_back(std::move(quantity));
  return quantities_.size() - 1;
}

void Floors::add_column(Quantity quantity) { columns_.push_back(add(std::move(quantity))); }

void Floors::extend(const Types& types) {
  while (columns_.size() < types.size()) add_column({types[columns_.size()]});
}

void Floors::pick(const std::vector<std::size_t>& positions) {
  std::vector<std::size_t> picked;
  for (const std::size_t position : positions) picked.push_back(columns_[position]);
  columns_ = std::move(picked);
}

void Floors::project(const std::vector<ExpressionPtr>& expressions) {
  std::vector<std::size_t> computed;
  for (const ExpressionPtr& expression : expressions) computed.push_back(quantity_of(*expression));
  columns_ = std::move(computed);
}

std::size_t Floors::quantity_of(const Expression& expression) {
  Quantity quantity{expression.return_type};
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF) {
    return columns_[expression.Cast<duckdb::BoundReferenceExpression>().index];
  }
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONSTANT) {
    if (constant_in(expression) == nullptr) quantity.floor = Value(quantity.type);
  } else if (expression.GetExpressionType() == ExpressionType::OPERATOR_COALESCE) {
    quantity.floor = Value(quantity.type);
    for (const ExpressionPtr& child : expression.Cast<duckdb::BoundOperatorExpression>().children) {
      const Quantity& choice = quantities_[quantity_of(*child)];
      quantity.floor = lower_of(quantity.floor, choice.floor);
      quantity.width = std::max(quantity.width, choice.width);
    }
  } else if (const std::optional<Derivation> derivation = derivation_of(expression, calendar_->is_utc)) {
    quantity.expression = &expression;
    quantity.derivation = *derivation;
    quantity.argument = quantity_of(*derivation->argument);
    const Value blank(quantities_[quantity.argument].type);
    const auto twin = std::ranges::find_if(quantities_, [&](const Quantity& other) {
      return other.expression != nullptr && other.argument == quantity.argument &&
             with_argument(*other.expression, blank) == with_argument(expression, blank);
    });
    if (twin != quantities_.end()) return static_cast<std::size_t>(twin - quantities_.begin());
    quantity.width = quantities_[quantity.argument].width + derivation->width;
    quantity.floor = floor_from_argument(quantity);
  }
  return add(std::move(quantity));
}

Floor Floors::floor_from_argument(const Quantity& quantity) const {
  const Quantity& argument = quantities_[quantity.argument];
  if (!argument.floor || argument.floor->IsNull() || quantity.derivation.kind == Derivation::Kind::moves) {
    return moved(argument.floor, quantity.derivation.least, quantity.type);
  }
  const Value least = *moved(argument.floor, quantity.derivation.least, argument.type);
  Value result;
  if ((is_time(argument.type) && !has_four_digit_year(least)) ||
      !duckdb::ExpressionExecutor::TryEvaluateScalar(calendar_->context, *with_argument(*quantity.expression, least),
                                                     result) ||
      result.IsNull()) {
    throw FloorOutOfRange();
  }
  return result;
}

std::size_t Floors::root_of(std::size_t quantity) const {
  while (quantities_[quantity].expression != nullptr) quantity = quantities_[quantity].argument;
  return quantity;
}

void Floors::spread() {
  for (std::size_t i = quantities_.size(); i-- > 0;) {
    const Quantity& result = quantities_[i];
    if (result.expression == nullptr || result.derivation.kind != Derivation::Kind::moves) continue;
    Quantity& argument = quantities_[result.argument];
    raise(argument.floor, moved(result.floor, -result.derivation.greatest, argument.type));
  }
  for (Quantity& quantity : quantities_) {
    if (quantity.expression != nullptr) raise(quantity.floor, floor_from_argument(quantity));
  }
}

void Floors::widen_to_groups(std::size_t key, std::size_t columns_kept) {
  const auto key_columns = std::span(columns_).first(key);
  for (std::size_t i = 0; i < quantities_.size(); ++i) {
    if (std::ranges::count(key_columns, i) == 0) quantities_[i].floor.reset();
  }
  columns_.resize(columns_kept);
  spread();
}

void Floors::unite(const Floors& other) {
  if (other.is_constant) return;
  Floors united(*calendar_);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    Quantity both{column(i).type, Value(column(i).type)};
    for (const Floors* part : {static_cast<const Floors*>(this), &other}) {
      if (part->is_constant) continue;
      both.floor = lower_of(both.floor, part->column(i).floor);
      both.width = std::max(both.width, part->column(i).width);
      for (const auto& origin : part->quantities_[part->root_of(part->columns_[i])].origins) {
        if (is_time(origin.second)) both.origins.insert(origin);
      }
    }
    united.add_column(std::move(both));
  }
  *this = std::move(united);
}

Floors Floors::after_change_of(std::size_t first, std::size_t end, const std::vector<Link>& links,
                               std::map<InputField, Quantity>& reached) const {
  const auto is_own = [&](std::size_t quantity) { return root_of(quantity) >= first && root_of(quantity) < end; };
  Floors pairs = *this;
  for (std::size_t i = 0; i < quantities_.size(); ++i) {
    if (!is_own(i)) pairs.quantities_[i].floor.reset();
  }
  std::vector<std::size_t> roots;
  for (const auto& [earlier, later, allowance] : links) {
    // The changed rows reach the state whether or not they find partners, so their own floors gain nothing.
    if (!is_own(earlier) || is_own(later) || !quantities_[earlier].floor) continue;
    Quantity& partner = pairs.quantities_[later];
    raise(partner.floor, moved(quantities_[earlier].floor, -allowance, partner.type));
    roots.push_back(root_of(later));
  }
  pairs.spread();
  for (const std::size_t root : roots) {
    const Quantity& found = pairs.quantities_[root];
    for (const auto& [origin, type] : found.origins) reached.emplace(origin, Quantity{type, found.floor});
  }
  return pairs;
}

void Floors::join(const Floors& right, std::size_t key, const std::vector<OrderConstraint>& conditions,
                  std::map<InputField, Quantity>& reached) {
  const std::size_t left_width = columns_.size();
  const std::size_t left_end = quantities_.size();
  for (const Quantity& quantity : right.quantities_) quantities_[add(quantity)].argument += left_end;
  for (const std::size_t column : right.columns_) columns_.push_back(column + left_end);
  const std::size_t right_end = quantities_.size();

  std::vector<Link> links;
  for (std::size_t i = 0; i < key; ++i) {
    links.push_back({columns_[i], columns_[left_width + i]});
    links.push_back({columns_[left_width + i], columns_[i]});
  }
  for (const auto& [earlier, later, allowance, is_equality] : conditions) {
    if (!is_equality && later->return_type.id() == LogicalTypeId::VARCHAR) continue;
    links.push_back({quantity_of(*earlier), quantity_of(*later), allowance});
  }

  std::vector<Floors> cases;
  if (!is_constant) cases.push_back(after_change_of(0, left_end, links, reached));
  if (!right.is_constant) cases.push_back(after_change_of(left_end, right_end, links, reached));
  is_constant = cases.empty();
  for (std::size_t i = 0; !is_constant && i < quantities_.size(); ++i) {
    quantities_[i].floor = lower_of(cases.front().quantities_[i].floor, cases.back().quantities_[i].floor);
  }
}

}  // namespace lakelet
