// Runs a project. Each refresh takes in all that is ready; then the steps whose inputs are ready run; and so on.
#include "api/opening.h"
#include "api/step_runs.h"
#include "base/concurrency/call_scope.h"
#include "base/scope_exit.h"
#include "base/stopwatch.h"
#include "catalog/sql_object.h"
#include "lakelet/project.h"
#include "lakelet/suggestion.h"
#include "project/project_refresh.h"
#include "project/project_sinks.h"
#include "project/selection.h"
#include "project/waits.h"
#include "steps/window.h"
#include "upkeep/retention.h"

namespace lakelet {
namespace {

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

/// Like `append`, but `merge` joins an item to an earlier one of the same name.
template <class Item, class Merge>
void append_by_name(std::vector<Item>& items, const std::vector<Item>& more, Merge merge) {
  const auto earlier = static_cast<std::ptrdiff_t>(items.size());
  for (const Item& item : more) {
    const auto same = std::ranges::find(items.begin(), items.begin() + earlier, item.name, &Item::name);
    if (same == items.begin() + earlier) {
      items.push_back(item);
    } else {
      *same = merge(*same, item);
    }
  }
}

class ProjectRun {
 public:
  ProjectRun(const DatabasePtr& database, const Project& project, RefreshOptions options, const ProjectRunOptions& run,
             RefreshGoal goal)
      : database_(database),
        project_(project),
        options_(std::move(options)),
        run_(run),
        goal_(goal),
        is_selective_(!options_.names.empty()) {
    if (!options_.at) options_.at = database->environment().now();
    for (const UnreadableFile& file : project.unreadable) note_unreadable(file);
    for (const std::string& name : with_readers(project, run.exclude)) exclude(name);
    for (const std::string& name : with_readers(project, std::exchange(options_.names, {}))) select(name);
    for (const StepDefinition& step : project.steps) {
      if (!is_selective_) want(step);
    }
  }

  Report run() {
    const bool commits = goal_ == RefreshGoal::commit;
    // The retention is set first, lest an old one expire too much. A new lake gets it last, and only if it comes to be.
    const bool is_new = !database_->log().exists();
    if (commits && !is_new) store_retention();
    do {
      refresh();
    } while (want_what_views_read() || run_ready_steps() || release_what_tests_await());
    if (commits && is_new && database_->log().exists()) store_retention();
    report_postponed();
    report_.failures.insert(report_.failures.begin(), stage_.failures.begin(), stage_.failures.end());
    report_.version = database_->log().head()->version;
    if (commits) append(report_.notices, database_->repair_checkpoints());
    if (goal_ == RefreshGoal::forecast) finish_forecast();
    return std::move(report_);
  }

 private:
  void note_unreadable(const UnreadableFile& file) {
    try {
      std::rethrow_exception(file.error);
    } catch (const LakeletError& error) {
      stage_.fail(file.name, file.name, error);
      if (project_.has_model(file.name)) stage_.unready[file.name] = "";
    }
  }

  void exclude(const std::string& name) {
    bool is_known = false;
    for (const StepDefinition& step : project_.steps) {
      if (!StringUtil::CIEquals(step.name, name) && !lists_table(step.writes, name)) continue;
      waits_.finished.insert(step.name);
      is_known = true;
    }
    if (waits_.is_refreshed(canonical_name(name))) {
      waits_.excluded.insert(canonical_name(name));
    } else if (!is_known) {
      std::vector<std::string> names;
      project_.for_each_source_and_model([&](const std::string& known, const std::string&) { names.push_back(known); });
      throw NotFoundError(fmt::format("there is no model named {} to exclude", name),
                          suggest(name, names, "check the name"));
    }
  }

  /// A project without the setting takes away only a retention that a project set.
  void store_retention() {
    const std::optional<HistoryRetention> held = database_->log().known()->retention;
    const auto wanted = project_.retain ? std::optional(HistoryRetention{*project_.retain, true}) : std::nullopt;
    if (database_->log().branch() != main_branch || held == wanted || (!wanted && !held->from_project)) return;
    set_retention(*database_, wanted);
  }

  void select(const std::string& name) {
    const StepDefinition* step = find_named(project_.steps, name);
    if (step != nullptr) want(*step);
    if ((step == nullptr && !want_writers_of(canonical_name(name))) || waits_.is_refreshed(name))
      selected_.insert(name);
  }

  void want(const StepDefinition& step) {
    if (waits_.finished.contains(step.name) || !wanted_.insert(step.name).second) return;
    if (!project_.tests.empty()) {
      stage_.step_tables.insert(step.reads.begin(), step.reads.end());
      stage_.step_tables.insert(step.writes.begin(), step.writes.end());
    }
    for (const std::string& input : step.reads) {
      if (!want_writers_of(input) && waits_.is_refreshed(input)) selected_.insert(input);
    }
  }

  /// Selects the steps that write the table, and returns whether there is one.
  bool want_writers_of(const std::string& table) {
    bool is_written = false;
    for (const StepDefinition& step : project_.steps) {
      if (!lists_table(step.writes, table)) continue;
      want(step);
      is_written = true;
    }
    return is_written;
  }

  bool want_what_views_read() {
    const std::size_t count = wanted_.size();
    for (const auto& [view, input] : stage_.unready) {
      if (!input.empty()) want_writers_of(input);
    }
    return wanted_.size() != count;
  }

  /// What has failed stays unready for the whole run. All else is looked at again.
  void note_unready_tables() {
    const RefreshStage before = stage_;
    std::erase_if(stage_.unready, [&](const auto& entry) { return !before.is_lost(entry.first); });
    const SnapshotPtr head = database_->log().head();
    for (const StepDefinition& step : project_.steps) {
      for (const std::string& table : step.writes) {
        if (!waits_.finished.contains(step.name) || head->find(table) == nullptr) stage_.unready.emplace(table, "");
      }
    }
    for (const std::string& name : waits_.excluded) {
      if (head->find(name) != nullptr) stage_.excluded.insert(name);
      if (head->find(name) != nullptr || find_object(*head, ObjectKind::plain_view, name)) {
        stage_.done.insert(name);
      } else {
        stage_.unready.emplace(name, "");
      }
    }
  }

  void refresh() {
    RefreshOptions options = options_;
    if (is_selective_) options.names.assign(selected_.begin(), selected_.end());
    note_unready_tables();
    if (is_selective_) options.names.insert(options.names.end(), stage_.step_tables.begin(), stage_.step_tables.end());
    if (is_selective_ && options.names.empty()) return;
    // A trial commits nothing, so all its refreshes share one transaction.
    if (goal_ == RefreshGoal::commit || !session_) session_.emplace(database_);
    const Report part = refresh_project(*session_, project_, options, run_, goal_, stage_);
    if (goal_ == RefreshGoal::commit) session_.reset();
    append(report_.dropped, part.dropped);
    append_by_name(report_.actions, part.actions, [](const Action& first, const Action&) { return first; });
    append_by_name(report_.sources, part.sources, [](const SourceReport& first, const SourceReport&) { return first; });
    append_by_name(report_.views, part.views, sum_of);
    append_by_name(report_.checks, part.checks, [](const CheckReport& first, CheckReport second) {
      second.rows_read += first.rows_read;
      return second;
    });
    append(report_.writes, part.writes);
    append(report_.detached_sinks, part.detached_sinks);
    append(report_.failures, part.failures);
    append(report_.notices, part.notices);
  }

  bool release_what_tests_await() {
    return std::ranges::any_of(project_.steps,
                               [&](const StepDefinition& step) { return is_to_run(step) && waits_.release(step); });
  }

  bool is_to_run(const StepDefinition& step) const {
    return wanted_.contains(step.name) && find_named(report_.steps, step.name) == nullptr;
  }

  bool run_ready_steps() {
    const std::size_t count = report_.steps.size();
    for (const StepDefinition& step : project_.steps) {
      if (!is_to_run(step) || waits_.awaited_input(step)) continue;
      const StepReport& outcome = report_.steps.emplace_back(attempt(step));
      if (outcome.status != StepStatus::failed && outcome.status != StepStatus::waiting)
        waits_.finished.insert(step.name);
      for (const std::string& input : step.reads) {
        if (!stage_.provisional.contains(input) || lists_table(step.writes, input)) continue;
        for (const std::string& table : step.writes) stage_.made_from[table].insert(input);
      }
      // A refresh must find out whether its tables may be read, before another step reads them.
      if (!project_.tests.empty() || !stage_.made_from.empty()) break;
    }
    return report_.steps.size() != count;
  }

  StepReport attempt(const StepDefinition& step) {
    const Stopwatch stopwatch;
    if (goal_ != RefreshGoal::commit) return forecast(step);
    try {
      if (!with_lakelet_errors([&] { return is_due(step); })) return {step.name, StepStatus::unchanged};
      database_->report_progress("running the step " + step.name);
      const auto state =
          std::make_shared<StepRun::State>(database_, step.name, RunOptions{options_.at, options_.full}, &step);
      // The step may have kept its run, which must not outlive its definition.
      const ScopeExit ending([&] { state->roll_back(); });
      StepRun run(state);
      step.work(run);
      if (!state->outcome) run.commit();
      const auto& [changed, skipped] = state->outcome.value();
      return {step.name, skipped ? StepStatus::skipped : StepStatus::ran, std::nullopt, changed, stopwatch.seconds()};
    } catch (const CancelledError&) {
      throw;
    } catch (const MissingSourceAsset& error) {
      return {step.name, StepStatus::waiting, error.what()};
    } catch (const LakeletError& error) {
      if (CallScope::is_cancelled()) throw;
      report_.failures.push_back({step.name, fmt::format("step {}: {}", step.name, error.what()), error.hint()});
      return {step.name, StepStatus::failed, std::nullopt, {}, stopwatch.seconds()};
    }
  }

  /// Notes whether the step would run. Its tables stay as they are.
  StepReport forecast(const StepDefinition& step) {
    const auto input = std::ranges::find_if(step.reads, [&](const std::string& name) {
      const Relation* relation = session_ ? session_->snapshot().find(name) : nullptr;
      return stage_.changing.contains(name) || (relation != nullptr && relation->table->changed == pending_version);
    });
    try {
      if (input == step.reads.end() && !with_lakelet_errors([&] { return is_due(step); }))
        return {step.name, StepStatus::unchanged};
      if (goal_ == RefreshGoal::test)
        return {step.name, StepStatus::waiting, fmt::format("the step {} has to run first", step.name)};
      report_.actions.push_back(
          {"step " + step.name, "run", input != step.reads.end() ? *input + " changes" : "it is due"});
      stage_.changing.insert(step.writes.begin(), step.writes.end());
      return {step.name, StepStatus::unchanged};
    } catch (const MissingSourceAsset& error) {
      return {step.name, StepStatus::waiting, error.what()};
    }
  }

  /// Turns the report into a list of what would be done.
  void finish_forecast() {
    std::vector<Action> actions;
    for (const std::string& name : std::exchange(report_.dropped, {}))
      actions.push_back({name, "dropped", "the project no longer defines it"});
    for (const SourceReport& source : report_.sources) {
      if (const std::string news = describe_pull(source); !news.empty())
        actions.push_back({source.name, "pulled", news});
    }
    append(actions, report_.actions);
    if (session_) append(actions, forecast_sinks(*session_, project_, stage_.changing));
    std::erase_if(report_.steps, [](const StepReport& step) { return step.status == StepStatus::unchanged; });
    report_.actions = std::move(actions);
    report_.is_dry_run = true;
  }

  /// Whether the step has to run. Throws MissingSourceAsset if it must wait for an input.
  bool is_due(const StepDefinition& step) const {
    Log& log = database_->log();
    const SnapshotPtr head = log.head();
    const auto last = find_record(head->records.steps, step.name);
    bool is_due = options_.full || !last || last->code != step.code || has_lost_output(*head, step, *last);
    bool has_inputs = false;
    for (const std::string& input : step.reads) {
      if (lists_table(step.writes, input)) continue;
      has_inputs = true;
      const Relation* relation = head->find(input);
      const TablePtr table = relation != nullptr ? version_as_of(log, *relation, *options_.at) : nullptr;
      if (!table) throw MissingSourceAsset(input + " is not published yet", "");
      is_due = is_due || !last->inputs.contains(input) || has_news(log, table, last->inputs.at(input));
    }
    return is_due || !has_inputs;
  }

  void report_postponed() {
    std::vector<StepReport> postponed;
    for (const StepDefinition& step : project_.steps) {
      if (!is_to_run(step)) continue;
      const auto [status, reason] = waits_.cause_of(waits_.awaited_input(step).value(), {step.name});
      postponed.push_back({step.name, status, reason});
      if (status == StepStatus::failed) report_.failures.push_back({step.name, reason, "remove one of those reads"});
    }
    for (const auto& [view, input] : stage_.unready) {
      const auto own_check = stage_.failed.find(input);
      const auto title = stage_.check_titles.find(view);
      const bool is_check = title != stage_.check_titles.end();
      if (input.empty() || (is_check && goal_ != RefreshGoal::test)) continue;
      if (own_check != stage_.failed.end() && own_check->second == view) continue;
      const auto [status, reason] = waits_.cause_of(input, {});
      report_.postponed.push_back(
          {is_check ? title->second : view, status == StepStatus::failed ? StepStatus::held_back : status, reason});
    }
    append(report_.steps, postponed);
  }

  DatabasePtr database_;
  const Project& project_;
  RefreshOptions options_;
  ProjectRunOptions run_;
  RefreshGoal goal_;
  bool is_selective_;
  /// The views and sources to refresh, if `is_selective_`.
  NameSet selected_;
  /// The steps that are to run.
  NameSet wanted_;
  std::optional<Session> session_;
  RefreshStage stage_;
  Report report_;
  Waits waits_{database_->log(), project_, stage_, report_.steps};
};

Report run_for(RefreshGoal goal, const std::filesystem::path& project, const RefreshOptions& refresh, Options options,
               const ProjectRunOptions& run) {
  const CallScope scope(options.should_cancel);
  const Project loaded = load_project(project, options, run.lake);
  options.create_lazily = true;
  return ProjectRun(open_database(loaded.lake, std::move(options)), loaded, refresh, run, goal).run();
}

}  // namespace

Report run_project(const std::filesystem::path& project, const RefreshOptions& refresh, Options options,
                   const ProjectRunOptions& run) {
  return run_for(run.dry_run ? RefreshGoal::forecast : RefreshGoal::commit, project, refresh, std::move(options), run);
}

Report test_project(const std::filesystem::path& project, const RefreshOptions& refresh, Options options,
                    const ProjectRunOptions& run) {
  Report trial = run_for(RefreshGoal::test, project, refresh, std::move(options), run);
  return {.version = trial.version,
          .checks = std::move(trial.checks),
          .postponed = std::move(trial.postponed),
          .failures = std::move(trial.failures)};
}

}  // namespace lakelet
