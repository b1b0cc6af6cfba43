// Runs a project. Each refresh takes in all that is ready; then the steps whose inputs are ready run; and so on.
#include "api/opening.h"
#include "api/step_runs.h"
#include "base/concurrency/call_scope.h"
#include "base/scope_exit.h"
#include "base/stopwatch.h"
#include "lakelet/project.h"
#include "project/project_refresh.h"
#include "steps/window.h"
#include "upkeep/retention.h"

namespace lakelet {
namespace {

using Names = std::set<std::string, NameOrder>;

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

class ProjectRun {
 public:
  ProjectRun(const DatabasePtr& database, const Project& project, RefreshOptions options, const ProjectRunOptions& run)
      : database_(database),
        project_(project),
        options_(std::move(options)),
        run_(run),
        is_selective_(!options_.names.empty()) {
    if (!options_.at) options_.at = database->environment().now();
    for (const std::string& name : std::exchange(options_.names, {})) select(name);
    for (const StepDefinition& step : project.steps) {
      if (!is_selective_) want(step);
    }
  }

  Report run() {
    // The retention is set first, lest an old one expire too much. A new lake gets it last, and only if it comes to be.
    const bool is_new = !database_->log().exists();
    if (!is_new) store_retention();
    do {
      refresh();
    } while (want_what_views_read() || run_ready_steps());
    if (is_new && database_->log().exists()) store_retention();
    report_postponed();
    report_.version = database_->log().head()->version;
    append(report_.notices, database_->repair_checkpoints());
    return std::move(report_);
  }

 private:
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
    if ((step == nullptr && !want_writers_of(canonical_name(name))) || is_refreshed(name)) selected_.insert(name);
  }

  bool is_refreshed(const std::string& name) const {
    if (find_named(project_.models, name) != nullptr || project_.has_source(name)) return true;
    const SnapshotPtr head = database_->log().head();
    const Relation* relation = head->find(name);
    return relation != nullptr && (relation->view || relation->source);
  }

  void want(const StepDefinition& step) {
    if (!wanted_.insert(step.name).second) return;
    for (const std::string& input : step.reads) {
      if (!want_writers_of(input) && is_refreshed(input)) selected_.insert(input);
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

  /// The first step but `reader` that has yet to write the table, or did not get to.
  const StepDefinition* awaited_writer(const std::string& table, const StepDefinition* reader = nullptr) const {
    const auto found = std::ranges::find_if(project_.steps, [&](const StepDefinition& step) {
      return &step != reader && !finished_.contains(step.name) && lists_table(step.writes, table);
    });
    return found == project_.steps.end() ? nullptr : &*found;
  }

  void note_unready_tables() {
    stage_.unready.clear();
    const SnapshotPtr head = database_->log().head();
    for (const StepDefinition& step : project_.steps) {
      for (const std::string& table : step.writes) {
        if (!finished_.contains(step.name) || head->find(table) == nullptr) stage_.unready[table] = "";
      }
    }
    for (const std::string& name : broken_) stage_.unready[name] = "";
  }

  void refresh() {
    RefreshOptions options = options_;
    if (is_selective_) options.names.assign(selected_.begin(), selected_.end());
    while (true) {
      note_unready_tables();
      if (is_selective_ && selected_.empty()) return;
      try {
        Session session(database_);
        const Report part = refresh_project(session, project_, options, run_, stage_);
        append(report_.dropped, part.dropped);
        append(report_.sources, part.sources);
        append(report_.views, part.views);
        append(report_.writes, part.writes);
        append(report_.detached_sinks, part.detached_sinks);
        append(report_.failures, part.failures);
        append(report_.notices, part.notices);
        return;
      } catch (const CancelledError&) {
        throw;
      } catch (const LakeletError& error) {
        // After Ctrl-C there will be no report, and the error may hold a receipt.
        if (project_.steps.empty() || stage_.current.empty() || CallScope::is_cancelled()) throw;
        report_.failures.push_back({stage_.current, error.what(), error.hint()});
        broken_.insert(std::exchange(stage_.current, {}));
      }
    }
  }

  /// Returns an input of the step that is not up to date, if there is one.
  std::optional<std::string> awaited_input(const StepDefinition& step) const {
    for (const std::string& input : step.reads) {
      if (awaited_writer(input, &step) != nullptr) return input;
      if (!lists_table(step.writes, input) && stage_.unready.contains(input) && is_refreshed(input)) return input;
    }
    return std::nullopt;
  }

  bool run_ready_steps() {
    const std::size_t count = report_.steps.size();
    for (const StepDefinition& step : project_.steps) {
      if (!wanted_.contains(step.name) || find_named(report_.steps, step.name) != nullptr || awaited_input(step))
        continue;
      const StepReport& outcome = report_.steps.emplace_back(attempt(step));
      if (outcome.status != StepStatus::failed && outcome.status != StepStatus::waiting) finished_.insert(step.name);
    }
    return report_.steps.size() != count;
  }

  StepReport attempt(const StepDefinition& step) {
    const Stopwatch stopwatch;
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

  /// Follows what a table or a view waits for, to the first cause. `path` has the steps on the way.
  std::pair<StepStatus, std::string> cause_of(const std::string& name, std::vector<std::string> path) const {
    if (broken_.contains(name)) return {StepStatus::held_back, name + " failed"};
    const auto input = stage_.unready.find(name);
    if (input != stage_.unready.end() && !input->second.empty()) return cause_of(input->second, std::move(path));
    const StepDefinition* step = awaited_writer(name, path.empty() ? nullptr : find_named(project_.steps, path.back()));
    if (step == nullptr) step = awaited_writer(name);
    if (step == nullptr) return {StepStatus::waiting, name + " is not published yet"};
    if (const std::optional<std::string> awaited = awaited_input(*step)) {
      const bool is_cycle = std::ranges::count(path, step->name) != 0;
      path.push_back(step->name);
      if (!is_cycle) return cause_of(*awaited, std::move(path));
      return {StepStatus::failed, fmt::format("steps form a cycle: {}", fmt::join(path, " waits for "))};
    }
    const StepReport* outcome = find_named(report_.steps, step->name);
    if (outcome != nullptr && outcome->reason) return {StepStatus::waiting, *outcome->reason};
    return {StepStatus::held_back, fmt::format("the step {} failed", step->name)};
  }

  void report_postponed() {
    std::vector<StepReport> postponed;
    for (const StepDefinition& step : project_.steps) {
      if (!wanted_.contains(step.name) || find_named(report_.steps, step.name) != nullptr) continue;
      const auto [status, reason] = cause_of(awaited_input(step).value(), {step.name});
      postponed.push_back({step.name, status, reason});
      if (status == StepStatus::failed) report_.failures.push_back({step.name, reason, "remove one of those reads"});
    }
    for (const auto& [view, input] : stage_.unready) {
      if (input.empty()) continue;
      const auto [status, reason] = cause_of(input, {});
      report_.postponed.push_back({view, status == StepStatus::failed ? StepStatus::held_back : status, reason});
    }
    append(report_.steps, postponed);
  }

  DatabasePtr database_;
  const Project& project_;
  RefreshOptions options_;
  ProjectRunOptions run_;
  bool is_selective_;
  /// The views and sources to refresh, if `is_selective_`.
  Names selected_;
  /// Steps that are to run, and those whose tables are up to date.
  Names wanted_;
  Names finished_;
  /// Views and sources that failed.
  Names broken_;
  RefreshStage stage_;
  Report report_;
};

}  // namespace

Report run_project(const std::filesystem::path& project, const RefreshOptions& refresh, Options options,
                   const ProjectRunOptions& run) {
  const CallScope scope(options.should_cancel);
  const Project loaded = load_project(project, options);
  options.create_lazily = true;
  return ProjectRun(open_database(loaded.lake, std::move(options)), loaded, refresh, run).run();
}

}  // namespace lakelet
