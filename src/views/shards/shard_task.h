// One task of a sharded view's refresh. It is a function of the plan, the inputs' versions and its number: it writes
// objects and changes nothing, so it may run anywhere, and any number of times.
#pragma once

#include "dataflow/exchange.h"
#include "query/session.h"
#include "views/view_change.h"

namespace lakelet {

/// What all the tasks of one stage share.
struct ShardedWork {
  std::string view;
  const ViewDefinition& definition;
  const Plan& plan;
  Timestamp now;
  const InputChanges& inputs;
  /// The indexes of all tasks, laid out as in View, before the refresh.
  const std::vector<Index>& state;
  /// Has an entry for each of the plan's exchanges, and a last one for the view's old rows.
  ExchangedRows exchanged;
  ShardStage stage = ShardStage::read;
  /// How many tasks the first stage has.
  std::size_t readers = 1;
  /// Null unless the refresh has a budget.
  OutputProgress* progress = nullptr;

  std::size_t shards() const { return definition.settings.shard_by->shards; }
  /// Where a task's indexes start in `state`. In the first stage only task 0 has any, for the broadcasts.
  std::size_t first_index(std::size_t number) const {
    if (stage == ShardStage::shard) return number * plan.state_count;
    return (shards() + (stage == ShardStage::read ? 1 : 0)) * plan.state_count;
  }
  std::vector<Index> state_of(std::size_t number) const;
  bool writes_view() const { return stage == (plan.output_key.empty() ? ShardStage::combine : ShardStage::shard); }
  /// In a build, each shard that writes compares its rows with its part of the old ones.
  bool routes_old_rows() const { return inputs.is_build() && !plan.output_key.empty(); }
  /// The exchanges whose inputs the stage runs.
  std::vector<const Node*> outgoing() const;
};

struct TaskOutcome {
  /// The task's own indexes, after its work.
  std::vector<Index> state{};
  /// For each exchange, the run that the task sent, if any.
  std::vector<Index> sent{};
  std::set<std::size_t> reached_shards{};
  /// The change to the view's table. Its new rows are numbered as if no other task had any.
  Change change{};
  std::uint64_t rows_read = 0;
  double seconds = 0;
};

/// Runs the task with that number. Several threads may run tasks in one session.
TaskOutcome run_shard_task(Session& session, const ShardedWork& work, std::size_t number);

}  // namespace lakelet
