#include "commands/check_runs.h"

#include "views/checks/check_views.h"
#include "views/checks/rules.h"

namespace lakelet {

void CheckRuns::define(const ViewSpecification& test) {
  if (const auto old = tests_.find(test.name); old != tests_.end()) {
    for (const std::string& guard : old->second.settings.check->guards) tests_of_[guard].erase(test.name);
  }
  tests_.insert_or_assign(test.name, test);
  for (const std::string& guard : test.settings.check->guards) tests_of_[guard].insert(test.name);
}

void CheckRuns::queue_all_tests() {
  const auto is_excluded = [&](const std::string& name) { return state_.stage.excluded.contains(name); };
  for (const auto& [name, test] : tests_) {
    const std::vector<std::string>& guards = test.settings.check->guards;
    if (guards.empty() || !std::ranges::all_of(guards, is_excluded)) queue_check(name);
  }
}

void CheckRuns::finish() {
  for (; !later_checks_.empty(); later_checks_.pop_front()) visit_check(later_checks_.front());
  hold_failed_checks();
  if (state_.request.on_failure == OnFailure::keep_going) state_.holdback.finish();
  declare_waiting_checks();
}

void CheckRuns::queue_check(const std::string& name) {
  if (queued_.insert(name).second) later_checks_.push_back(name);
}

void CheckRuns::queue_checks_of(const std::string& subject) {
  if (state_.stage.unready.contains(subject) || state_.stage.excluded.contains(subject) ||
      !queued_.insert(subject).second)
    return;
  const std::size_t failed_before = failed_checks_.size();
  for (const std::string& name : state_.session.snapshot().checks_of(subject)) {
    const Relation* check = state_.session.snapshot().find(name);
    if (check == nullptr) continue;
    if (tests_.contains(name) || may_read_other_tables(rule_from_json(check->check()->rule))) {
      queue_check(name);
    } else {
      visit_check(name);
    }
  }
  if (failed_checks_.size() != failed_before) hold_failed_checks();
  if (const auto tests = tests_of_.find(subject); tests != tests_of_.end()) {
    for (const std::string& name : tests->second) queue_check(name);
  }
}

void CheckRuns::visit_check(const std::string& name) {
  const auto test = tests_.find(name);
  const Relation* stored = state_.session.snapshot().find(name);
  // A new check has gone with its subject if that was held back.
  if (test == tests_.end() && stored == nullptr) return;
  ViewSpecification check = test != tests_.end() ? test->second : specify_stored_check(*stored);
  const CheckRole& role = check.settings.check.value();
  const std::string title = role.is_test() ? role.label : role.guards.front();
  if (const auto list = state_.request.checks.find(title); !role.is_test() && list != state_.request.checks.end())
    check.origin = list->second.origin;

  NameSet inputs;
  const auto find_inputs = [&] { inputs = visit_inputs_(check); };
  const bool is_sound = state_.stage.failed.contains(name) || state_.attempt(name, title, find_inputs);
  if (!state_.holdback.admit(name, inputs, &role)) return waiting_checks_.push_back(check);
  if (!is_sound || !state_.attempt(name, title, [&] { judge(check, inputs); })) failed_checks_.push_back(name);
}

void CheckRuns::judge(const ViewSpecification& check, const NameSet& inputs) {
  const auto is_changing = [&](const std::string& input) { return state_.stage.changing.contains(input); };
  if (state_.request.goal == RefreshGoal::forecast || std::ranges::any_of(inputs, is_changing)) {
    return with_check_errors(state_.session, check, [&] { state_.forecast(check); });
  }
  // A check that a source's facts have just proved is not run even by a full refresh.
  const bool full = state_.request.options.full && !state_.is_written(check.name);
  CheckReport& report = state_.report.checks.emplace_back(run_check(state_.session, check, state_.now, full));
  if (state_.request.goal == RefreshGoal::test) {
    report.examples = failing_examples(state_.session, check);
  } else {
    refuse_failing_rows(state_.session, check);
  }
}

void CheckRuns::hold_failed_checks() {
  for (const std::string& name : std::exchange(failed_checks_, {})) {
    if (state_.request.on_failure == OnFailure::keep_going) state_.holdback.hold(name, "");
  }
}

void CheckRuns::declare_waiting_checks() {
  const auto is_untested = [&](const std::string& name) {
    return state_.session.transaction().writes().untested.contains(name);
  };
  for (const ViewSpecification& check : waiting_checks_) {
    if (std::ranges::any_of(check.settings.check->guards, is_untested)) declare_check(state_.session, check);
  }
}

}  // namespace lakelet
