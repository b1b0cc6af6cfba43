// What is known of the rows that a node's future changes can hold: for some columns, a value that they are not below.
#pragma once

#include <map>

#include "plan/plan.h"
#include "plan/retirement/time_conditions.h"
#include "plan/retirement/time_functions.h"

namespace lakelet {

/// NULL is above all values, so it passes any floor, and a floor of NULL is for a column that is always NULL.
/// A text passes if it has another length than its floor. None if any value may come.
using Floor = std::optional<duckdb::Value>;

/// A floor is out of its type's range, or a function fails on it.
struct FloorOutOfRange : std::exception {};

/// A column of one of the view's inputs.
struct InputField {
  std::size_t input = 0;
  FieldId field = 0;

  auto operator<=>(const InputField&) const = default;
};

/// Where the view's expressions are evaluated.
struct Calendar {
  duckdb::ClientContext& context;
  bool is_utc;
};

/// It also keeps how the columns were computed, since a floor found later for one of them then gives floors for others.
/// Which columns have floors follows from the plan alone, and no floor falls when those of the scans rise.
class Floors {
 public:
  /// Something computed from a row.
  struct Quantity {
    LogicalType type;
    Floor floor{};
    /// As in Derivation, for the whole way from the scan.
    Nanoseconds width = 0;
    /// The scanned columns that it takes its values from, unless it is derived.
    std::map<InputField, LogicalType> origins{};
    /// For one that is derived: how, and from which earlier quantity.
    const duckdb::Expression* expression = nullptr;
    Derivation derivation{};
    std::size_t argument = 0;
  };

  /// The second quantity is at least the first less the allowance, in rows that are paired.
  struct Link {
    std::size_t earlier;
    std::size_t later;
    Nanoseconds allowance = 0;
  };

  explicit Floors(const Calendar& calendar) : calendar_(&calendar) {}

  /// Whether there will be no change at all.
  bool is_constant = false;

  const Quantity& column(std::size_t position) const { return quantities_[columns_[position]]; }
  /// Gives it columns of which nothing is known, until it has those types.
  void extend(const Types& types);
  void add_column(Quantity quantity);
  void pick(const std::vector<std::size_t>& positions);
  void project(const std::vector<ExpressionPtr>& expressions);
  /// For an operator that changes whole groups: only the floors that follow from the first `key` columns stay.
  void widen_to_groups(std::size_t key, std::size_t columns_kept);
  void unite(const Floors& other);

  /// Adds the columns of `right`, and keeps the floors that hold for the pairs whichever side changes. Pairs are equal
  /// in their first `key` columns and meet the conditions. `reached` gets the scanned columns that a change of one side
  /// limits on the other, each with its floor there if that is known.
  void join(const Floors& right, std::size_t key, const std::vector<Succession>& conditions,
            std::map<InputField, Quantity>& reached);

 private:
  std::size_t add(Quantity quantity);
  std::size_t quantity_of(const duckdb::Expression& expression);
  std::size_t root_of(std::size_t quantity) const;
  Floor floor_from_argument(const Quantity& quantity) const;
  /// Passes floors from results to their arguments, and on to all that is computed from those.
  void spread();
  /// As it is when only the side changes whose quantities are those from `first` to before `end`.
  Floors after_change_of(std::size_t first, std::size_t end, const std::vector<Link>& links,
                         std::map<InputField, Quantity>& reached) const;

  const Calendar* calendar_;
  std::vector<Quantity> quantities_;
  std::vector<std::size_t> columns_;
};

}  // namespace lakelet
