#include "plan/sharding/key_places.h"

#include <duckdb/planner/expression/bound_cast_expression.hpp>

namespace lakelet {
namespace {

/// The column that the expression passes on, if any. A cast between integers counts, since it keeps the hash.
std::optional<std::size_t> passed_column(const Expression& expression) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF) {
    return expression.Cast<duckdb::BoundReferenceExpression>().index;
  }
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST) return std::nullopt;
  const auto& cast = expression.Cast<duckdb::BoundCastExpression>();
  const bool keeps_value = !cast.try_cast && cast.return_type.IsIntegral() && cast.child->return_type.IsIntegral();
  return keeps_value ? passed_column(*cast.child) : std::nullopt;
}

}  // namespace

KeyPlaces::KeyPlaces(const Positions& positions) {
  for (const std::size_t position : positions) places_.push_back({position});
}

std::optional<Positions> KeyPlaces::within(std::size_t end) const {
  Positions positions;
  for (const auto& column : places_) {
    if (column.empty() || *column.begin() >= end) return std::nullopt;
    positions.push_back(*column.begin());
  }
  return positions;
}

KeyPlaces KeyPlaces::before(std::size_t end) const {
  KeyPlaces kept = *this;
  for (auto& column : kept.places_) column.erase(column.lower_bound(end), column.end());
  return kept;
}

KeyPlaces KeyPlaces::shifted(std::size_t offset) const {
  KeyPlaces moved(places_.size());
  for (std::size_t column = 0; column < places_.size(); ++column) {
    for (const std::size_t position : places_[column]) moved.add(column, position + offset);
  }
  return moved;
}

KeyPlaces KeyPlaces::after(const ProjectNode& project) const {
  Positions columns;
  for (const ExpressionPtr& value : project.expressions) columns.push_back(passed_column(*value).value_or(SIZE_MAX));
  return among(columns);
}

KeyPlaces KeyPlaces::among(const Positions& columns) const {
  KeyPlaces picked(places_.size());
  for (std::size_t column = 0; column < places_.size(); ++column) {
    for (std::size_t position = 0; position < columns.size(); ++position) {
      if (places_[column].contains(columns[position])) picked.add(column, position);
    }
  }
  return picked;
}

KeyPlaces KeyPlaces::operator|(const KeyPlaces& other) const {
  KeyPlaces either = *this;
  for (std::size_t i = 0; i < places_.size(); ++i)
    either.places_[i].insert(other.places_[i].begin(), other.places_[i].end());
  return either;
}

KeyPlaces KeyPlaces::operator&(const KeyPlaces& other) const {
  KeyPlaces both = *this;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    std::erase_if(both.places_[i], [&](std::size_t position) { return !other.places_[i].contains(position); });
  }
  return both;
}

std::optional<Positions> passed_columns(const ProjectNode& project, const Positions& positions) {
  Positions columns;
  for (const std::size_t position : positions) {
    const std::optional<std::size_t> column = passed_column(*project.expressions[position]);
    if (!column) return std::nullopt;
    columns.push_back(*column);
  }
  return columns;
}

}  // namespace lakelet
