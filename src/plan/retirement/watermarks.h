// The watermarks of a node. A column's watermark is a value that it is not below in any future change of the node.
#pragma once

#include <map>

#include "plan/plan.h"
#include "plan/retirement/time_conditions.h"
#include "plan/retirement/time_functions.h"

namespace lakelet {

/// Empty if any value may come. NULL is above all values, so it passes any watermark, and a watermark of NULL means
/// that the column is always NULL. A text passes if it has another length than the watermark.
using Watermark = std::optional<duckdb::Value>;

/// A watermark is out of its type's range, or a function fails on it.
struct WatermarkOutOfRange : std::exception {};

/// A column of one of the view's inputs.
struct InputField {
  std::size_t input = 0;
  FieldId field = 0;

  auto operator<=>(const InputField&) const = default;
};

/// The context and the time zone in which the view's expressions are evaluated.
struct Calendar {
  ClientContext& context;
  bool is_utc;
};

/// The watermarks of a node's columns. It also keeps how each was computed, so that a watermark found later for one
/// gives others. The plan alone decides which columns have one, and none falls when those of the scans rise.
class Watermarks {
 public:
  /// A column, or a value on the way to computing one.
  struct Quantity {
    LogicalType type;
    Watermark watermark{};
    /// `Derivation::width`, added up over the whole way from the scan.
    Nanoseconds width = 0;
    /// The scanned columns that it takes its values from, unless it is derived.
    std::map<InputField, LogicalType> origins{};
    /// For a derived quantity: how it is computed, and from which earlier quantity.
    const Expression* expression = nullptr;
    Derivation derivation{};
    std::size_t argument = 0;
  };

  /// In rows that a join pairs, the quantity `later` is at least `earlier` minus the allowance.
  struct Link {
    std::size_t earlier;
    std::size_t later;
    Nanoseconds allowance = 0;
  };

  explicit Watermarks(const Calendar& calendar) : calendar_(&calendar) {}

  /// Whether there will be no change at all.
  bool is_constant = false;

  const Quantity& column(std::size_t position) const { return quantities_[columns_[position]]; }
  /// Adds columns without watermarks, until there is one for each of `types`.
  void extend(const Types& types);
  void add_column(Quantity quantity);
  void pick(const std::vector<std::size_t>& positions);
  void project(const std::vector<ExpressionPtr>& expressions);
  /// Keeps only the watermarks that follow from the first `key` columns, for an operator that changes whole groups.
  void widen_to_groups(std::size_t key, std::size_t columns_kept);
  void unite(const Watermarks& other);

  /// Adds the columns of `right`, and keeps the watermarks that hold for the pairs whichever side changes. Pairs are
  /// equal in their first `key` columns and meet the conditions. `reached` gets the scanned columns that a change of
  /// one side limits on the other, each with its watermark there if that is known.
  void join(const Watermarks& right, std::size_t key, const std::vector<OrderConstraint>& conditions,
            std::map<InputField, Quantity>& reached);

 private:
  std::size_t add(Quantity quantity);
  std::size_t quantity_of(const Expression& expression);
  std::size_t root_of(std::size_t quantity) const;
  Watermark watermark_from_argument(const Quantity& quantity) const;
  /// Passes watermarks from results to their arguments, and on to all that is computed from those.
  void spread();
  /// The watermarks of a join's pairs when only one side changes: the one whose quantities are in [first, end).
  Watermarks after_change_of(std::size_t first, std::size_t end, const std::vector<Link>& links,
                             std::map<InputField, Quantity>& reached) const;

  const Calendar* calendar_;
  std::vector<Quantity> quantities_;
  std::vector<std::size_t> columns_;
};

}  // namespace lakelet
