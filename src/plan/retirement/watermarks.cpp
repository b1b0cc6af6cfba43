#include "plan/retirement/watermarks.h"

#include <duckdb/planner/expression_iterator.hpp>

#include "plan/term.h"

namespace lakelet {
namespace {

using duckdb::Value;

bool are_comparable(const Value& a, const Value& b) {
  return a.type().id() != LogicalTypeId::VARCHAR || a.IsNull() || b.IsNull() ||
         duckdb::StringValue::Get(a).size() == duckdb::StringValue::Get(b).size();
}

/// The watermark of values that pass one or the other.
Watermark lower_of(const Watermark& a, const Watermark& b) {
  if (!a || !b || !are_comparable(*a, *b)) return std::nullopt;
  return a->IsNull() || (!b->IsNull() && *b < *a) ? b : a;
}

void raise(Watermark& watermark, const Watermark& other) {
  if (!other || (watermark && (watermark->IsNull() || !are_comparable(*watermark, *other)))) return;
  if (!watermark || other->IsNull() || *watermark < *other) watermark = other;
}

/// Adds a span to the watermark of a time, and converts it to `type`. Any other watermark stays as it is.
Watermark moved(const Watermark& watermark, Nanoseconds by, const LogicalType& type) {
  if (!watermark) return std::nullopt;
  if (watermark->IsNull()) return Value(type);
  if (!is_time(type)) return watermark;
  const std::optional<Nanoseconds> time = nanoseconds_of(*watermark);
  Watermark result = time ? first_time_from(*time + by, type) : std::nullopt;
  if (!result) throw WatermarkOutOfRange();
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

std::size_t Watermarks::add(Quantity quantity) {
  quantities_.push_back(std::move(quantity));
  return quantities_.size() - 1;
}

void Watermarks::add_column(Quantity quantity) { columns_.push_back(add(std::move(quantity))); }

void Watermarks::extend(const Types& types) {
  while (columns_.size() < types.size()) add_column({types[columns_.size()]});
}

void Watermarks::pick(const std::vector<std::size_t>& positions) {
  std::vector<std::size_t> picked;
  for (const std::size_t position : positions) picked.push_back(columns_[position]);
  columns_ = std::move(picked);
}

void Watermarks::project(const std::vector<ExpressionPtr>& expressions) {
  std::vector<std::size_t> computed;
  for (const ExpressionPtr& expression : expressions) computed.push_back(quantity_of(*expression));
  columns_ = std::move(computed);
}

std::size_t Watermarks::quantity_of(const Expression& expression) {
  Quantity quantity{expression.return_type};
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF) {
    return columns_[expression.Cast<duckdb::BoundReferenceExpression>().index];
  }
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONSTANT) {
    if (constant_in(expression) == nullptr) quantity.watermark = Value(quantity.type);
  } else if (expression.GetExpressionType() == ExpressionType::OPERATOR_COALESCE) {
    quantity.watermark = Value(quantity.type);
    for (const ExpressionPtr& child : expression.Cast<duckdb::BoundOperatorExpression>().children) {
      const Quantity& choice = quantities_[quantity_of(*child)];
      quantity.watermark = lower_of(quantity.watermark, choice.watermark);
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
    quantity.watermark = watermark_from_argument(quantity);
  }
  return add(std::move(quantity));
}

Watermark Watermarks::watermark_from_argument(const Quantity& quantity) const {
  const Quantity& argument = quantities_[quantity.argument];
  if (!argument.watermark || argument.watermark->IsNull() || quantity.derivation.kind == Derivation::Kind::moves) {
    return moved(argument.watermark, quantity.derivation.least, quantity.type);
  }
  const Value least = *moved(argument.watermark, quantity.derivation.least, argument.type);
  Value result;
  if ((is_time(argument.type) && !has_four_digit_year(least)) ||
      !duckdb::ExpressionExecutor::TryEvaluateScalar(calendar_->context, *with_argument(*quantity.expression, least),
                                                     result) ||
      result.IsNull()) {
    throw WatermarkOutOfRange();
  }
  return result;
}

std::size_t Watermarks::root_of(std::size_t quantity) const {
  while (quantities_[quantity].expression != nullptr) quantity = quantities_[quantity].argument;
  return quantity;
}

void Watermarks::spread() {
  for (std::size_t i = quantities_.size(); i-- > 0;) {
    const Quantity& result = quantities_[i];
    if (result.expression == nullptr || result.derivation.kind != Derivation::Kind::moves) continue;
    Quantity& argument = quantities_[result.argument];
    raise(argument.watermark, moved(result.watermark, -result.derivation.greatest, argument.type));
  }
  for (Quantity& quantity : quantities_) {
    if (quantity.expression != nullptr) raise(quantity.watermark, watermark_from_argument(quantity));
  }
}

void Watermarks::widen_to_groups(std::size_t key, std::size_t columns_kept) {
  const auto key_columns = std::span(columns_).first(key);
  for (std::size_t i = 0; i < quantities_.size(); ++i) {
    if (std::ranges::count(key_columns, i) == 0) quantities_[i].watermark.reset();
  }
  columns_.resize(columns_kept);
  spread();
}

void Watermarks::unite(const Watermarks& other) {
  if (other.is_constant) return;
  Watermarks united(*calendar_);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    Quantity both{column(i).type, Value(column(i).type)};
    for (const Watermarks* part : {static_cast<const Watermarks*>(this), &other}) {
      if (part->is_constant) continue;
      both.watermark = lower_of(both.watermark, part->column(i).watermark);
      both.width = std::max(both.width, part->column(i).width);
      for (const auto& origin : part->quantities_[part->root_of(part->columns_[i])].origins) {
        if (is_time(origin.second)) both.origins.insert(origin);
      }
    }
    united.add_column(std::move(both));
  }
  *this = std::move(united);
}

Watermarks Watermarks::after_change_of(std::size_t first, std::size_t end, const std::vector<Link>& links,
                                       std::map<InputField, Quantity>& reached) const {
  const auto is_own = [&](std::size_t quantity) { return root_of(quantity) >= first && root_of(quantity) < end; };
  Watermarks pairs = *this;
  for (std::size_t i = 0; i < quantities_.size(); ++i) {
    if (!is_own(i)) pairs.quantities_[i].watermark.reset();
  }
  std::vector<std::size_t> roots;
  for (const auto& [earlier, later, allowance] : links) {
    // The changed rows reach the state whether or not they find partners, so their own watermarks gain nothing.
    if (!is_own(earlier) || is_own(later) || !quantities_[earlier].watermark) continue;
    Quantity& partner = pairs.quantities_[later];
    raise(partner.watermark, moved(quantities_[earlier].watermark, -allowance, partner.type));
    roots.push_back(root_of(later));
  }
  pairs.spread();
  for (const std::size_t root : roots) {
    const Quantity& found = pairs.quantities_[root];
    for (const auto& [origin, type] : found.origins) reached.emplace(origin, Quantity{type, found.watermark});
  }
  return pairs;
}

void Watermarks::join(const Watermarks& right, std::size_t key, const std::vector<OrderConstraint>& conditions,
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

  std::vector<Watermarks> cases;
  if (!is_constant) cases.push_back(after_change_of(0, left_end, links, reached));
  if (!right.is_constant) cases.push_back(after_change_of(left_end, right_end, links, reached));
  is_constant = cases.empty();
  for (std::size_t i = 0; !is_constant && i < quantities_.size(); ++i) {
    quantities_[i].watermark = lower_of(cases.front().quantities_[i].watermark, cases.back().quantities_[i].watermark);
  }
}

}  // namespace lakelet
