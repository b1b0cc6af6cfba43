// Holds a view's inputs to its `arrives_within` for one refresh, and retires the state that this frees.
#pragma once

#include "table/net_change.h"
#include "views/retirement/bound.h"
#include "views/retirement/progress.h"

namespace lakelet {

/// Whether the view refuses late rows. One that is always recomputed takes any row in.
inline bool refuses_late_rows(const ViewSettings& settings) {
  return settings.arrives_within && settings.refresh != RefreshPolicy::full;
}

class Arrivals {
 public:
  /// `plan` is null for a view that is recomputed. `state` is empty for one that is being built.
  Arrivals(Session& session, const ViewSpecification& view, std::vector<ViewInput> inputs, const Plan* plan,
           const std::vector<Index>& state);

  /// Notes the newest time in the inputs' changes. Throws LateRowError if a changed row is late.
  void admit(const std::vector<TableHistory>& histories);
  /// Accepts every row, for a build. The newest time is `newest` if that is given, and else the latest in the table.
  void admit_all(std::optional<Nanoseconds> newest);
  std::optional<Nanoseconds> newest() const { return progress_.newest; }

  /// The sweeper for the operators to use once the rows are admitted. Null if they can retire nothing.
  Sweeper* sweeper() { return sweeper_ ? &*sweeper_ : nullptr; }
  /// Sweeps the state and stores the progress of time in it. Call it after the operators have run.
  void finish(std::vector<Index>& state);

  /// Returns a function that tells `explain` what becomes of a node's state or late rows. Its text is often empty.
  std::function<std::string(const Node&)> remarks() const;

 private:
  std::size_t progress_index() const { return plan_ != nullptr ? plan_->state_count : 0; }
  /// The watermark, which is the newest time less the delay.
  std::optional<Nanoseconds> watermark_time() const;
  /// For each checked column, the value below which a changed row is late in the next refresh.
  std::map<InputField, duckdb::Value> limits() const;
  std::optional<Retirement> retirement_at(std::optional<Nanoseconds> time) const;
  /// Refuses changed rows below `limit`, unless that is null. Returns the newest time, including those of the change.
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
  RetirementProgress progress_;
  std::optional<Sweeper> sweeper_;
};

}  // namespace lakelet
