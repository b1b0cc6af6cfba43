// Holds a view's inputs to its `arrives_within` for one refresh, and retires the state that this frees.
#pragma once

#include "table/net_change.h"
#include "views/retirement/bound.h"
#include "views/retirement/progress.h"

namespace lakelet {

/// Whether the view refuses late rows. One that is always recomputed takes any row in.
inline bool is_bounded(const ViewSettings& settings) {
  return settings.arrives_within && settings.refresh != RefreshPolicy::full;
}

class Arrivals {
 public:
  /// `plan` is null for a view that is recomputed. `state` is empty for one that is being built.
  Arrivals(Session& session, const ViewSpecification& view, std::vector<ViewInput> inputs, const Plan* plan,
           const std::vector<Index>& state);

  /// Takes note of the newest time in the inputs' changes. LateRowError if a row of them is late.
  void admit(const std::vector<TableHistory>& histories);
  /// For a build: goes on from `newest`, or without one takes the newest time among all the rows.
  void admit_all(std::optional<Nanoseconds> newest);
  std::optional<Nanoseconds> newest() const { return progress_.newest; }

  /// For the operators, once the rows are admitted. Null if they can retire nothing.
  Sweeper* sweeper() { return sweeper_ ? &*sweeper_ : nullptr; }
  /// After the operators have run.
  void finish(std::vector<Index>& state);

  /// What becomes of a node's state or of its late rows, for `explain`. Often empty.
  std::function<std::string(const Node&)> remarks() const;

 private:
  std::size_t progress_index() const { return plan_ != nullptr ? plan_->state_count : 0; }
  /// The newest time less the delay.
  std::optional<Nanoseconds> earliest() const;
  /// By column, what no row may be below in the next refresh.
  std::map<InputField, duckdb::Value> limits() const;
  std::optional<Retirement> retirement_at(std::optional<Nanoseconds> time) const;
  /// Gives the newest time, with those of the change. `limit` is null if no row can be late.
  std::optional<Nanoseconds> check(const TableHistory& history, InputField column, const duckdb::Value* limit);
  [[noreturn]] void refuse(InputField column, const duckdb::Value& value, bool is_new,
                           const duckdb::Value& limit) const;
  void prepare_sweeper();

  Session& session_;
  const ViewSpecification& view_;
  std::vector<ViewInput> inputs_;
  const Plan* plan_;
  BoundedColumn column_;
  InputField bounded_;
  /// A sink of the view that needs all its state kept, if there is one.
  std::optional<std::string> holding_sink_;
  TimeProgress progress_;
  std::optional<Sweeper> sweeper_;
};

}  // namespace lakelet
