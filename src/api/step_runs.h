// What stands behind a StepRun.
#pragma once

#include "api/call_lock.h"
#include "base/concurrency/call_scope.h"
#include "steps/open_run.h"

namespace lakelet {

class StepRun::State {
 public:
  State(const DatabasePtr& database, std::string step, const RunOptions& options,
        const StepDefinition* declared = nullptr)
      : name(std::move(step)),
        run_(with_lakelet_errors([&] { return std::make_unique<OpenRun>(database, name, options, declared); })) {
    f = run_->record().f;
    previous_f = run_->record().previous_f;
    is_replay = run_->is_replay();
  }

  template <class Work>
  auto call(Work work) {
    const std::scoped_lock lock(mutex_);
    if (!run_) throw DeltaError(fmt::format("this run of {} has ended", name), "begin another");
    run_->session().database().check_process();
    const CallScope scope(run_->session().database().options().should_cancel);
    return with_lakelet_errors([&] { return work(*run_); });
  }

  Version commit();
  void roll_back();
  bool is_active();

  const std::string name;
  Timestamp f;
  std::optional<Timestamp> previous_f;
  bool is_replay = false;
  /// Set by the commit.
  std::optional<RunOutcome> outcome;

 private:
  CallLock mutex_;
  std::unique_ptr<OpenRun> run_;
};

/// The whole of a committed table, or its change after a position.
Delta make_delta(Session& session, const OpenRun::Window& window);

/// The relation's rows, whatever version the snapshot has of it.
Scan scan_relation(Session& session, const Relation& relation);

}  // namespace lakelet
