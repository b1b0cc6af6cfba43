// Follows the key of a sharded view through the columns of its operators.
#pragma once

#include <optional>
#include <set>

#include "plan/plan.h"

namespace lakelet {

using Positions = std::vector<std::size_t>;

/// For each column of the key, the positions at which a node's rows have its value. There may be none.
class KeyPlaces {
 public:
  explicit KeyPlaces(std::size_t columns) : places_(columns) {}
  explicit KeyPlaces(const Positions& positions);

  void add(std::size_t column, std::size_t position) { places_[column].insert(position); }

  /// Returns one position below `end` for each column of the key, or nothing if a column has none.
  std::optional<Positions> within(std::size_t end) const;

  KeyPlaces before(std::size_t end) const;
  KeyPlaces shifted(std::size_t offset) const;
  KeyPlaces after(const ProjectNode& project) const;
  /// The key's positions after `columns` have been picked, in that order.
  KeyPlaces among(const Positions& columns) const;
  KeyPlaces operator|(const KeyPlaces& other) const;
  KeyPlaces operator&(const KeyPlaces& other) const;

 private:
  std::vector<std::set<std::size_t>> places_;
};

/// The input's columns that a projection passes on at those positions, if it computes none of them.
std::optional<Positions> passed_columns(const ProjectNode& project, const Positions& positions);

}  // namespace lakelet
