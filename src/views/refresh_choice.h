// How `auto` chooses between applying a change and building the view again.
//
// The size of a change says little of its cost: one row at the start of a running total alters every later row, and one
// at the end alters none. So a refresh is tried, within a budget that is a share of what a build is expected to take,
// and is given up for a build if it overruns. That bounds one loss. After losses the budget shrinks to a short trial,
// which bounds a series of them and still lets a cheap refresh through. Only a change that is large beside the inputs
// goes to a build untried.
#pragma once

#include "catalog/snapshot.h"
#include "table/net_change.h"

namespace lakelet {

/// What one refresh has before it.
struct Workload {
  /// The size of each input's change. A new row counts once. A row that goes counts three times, since it must be found
  /// in the table and in the state. An update is one of each.
  std::vector<std::uint64_t> change;
  /// The rows that came and went in all inputs, and those that the inputs now have.
  std::uint64_t added_rows = 0;
  std::uint64_t removed_rows = 0;
  std::uint64_t input_rows = 0;
  /// The view's rows before the refresh.
  std::uint64_t view_rows = 0;
};

Workload measure_workload(const std::vector<TableHistory>& histories, std::uint64_t view_rows);

void note_build(double seconds, const std::vector<std::uint64_t>& input_rows, std::uint64_t view_rows,
                ViewCosts& costs);

/// What the operators of a refresh have given so far, as OutputProgress counts it.
struct OutputSoFar {
  std::uint64_t added = 0;
  std::uint64_t retracted = 0;
  std::uint64_t deleted = 0;
  bool is_complete = false;
};

/// It reads no clock, so the same figures always give the same choice.
class RefreshChoice {
 public:
  RefreshChoice(const Tuning& tuning, ViewCosts costs, Workload workload);

  /// Returns a reason if an incremental refresh is not worth trying.
  std::optional<std::string> reason_to_build() const;
  bool has_budget() const { return way_ != Way::unlimited; }
  /// How long the incremental refresh may take in all. It may be infinite.
  double allowed_seconds(const OutputSoFar& output) const;
  std::string reason_for_giving_up(double seconds) const;

  /// These two give the costs to keep. `view_rows` counts the rows after the refresh.
  ViewCosts after_finishing(double seconds, std::uint64_t view_rows) const;
  ViewCosts after_giving_up() const;

 private:
  enum class Way : std::uint8_t { unlimited, budget, trial, build };

  void choose(const Tuning& tuning);
  /// The rows that the inputs had before the change.
  std::uint64_t earlier_rows() const;
  /// Whether so much of the inputs is new that the refresh is itself most of a build.
  bool is_mostly_new() const;
  /// Whether the change is like the one that last lost, or larger.
  bool is_like_last_loss() const;
  double build_seconds_at(std::uint64_t rows) const;
  /// These two estimate the incremental refresh: from the build's cost for each row, and from the last refresh.
  double seconds_by_size() const;
  double seconds_by_last_refresh() const;

  ViewCosts costs_;
  Workload workload_;
  double quick_seconds_;
  /// What a build is expected to take now.
  double build_seconds_;
  Way way_ = Way::unlimited;
  double budget_seconds_ = 0;
};

}  // namespace lakelet
