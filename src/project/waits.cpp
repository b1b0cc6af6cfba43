#include "project/waits.h"

#include "catalog/sql_object.h"
#include "steps/open_run.h"

namespace lakelet {

bool Waits::is_refreshed(const std::string& name) const {
  if (project_.has_model(name) || project_.has_source(name)) return true;
  const SnapshotPtr head = log_.head();
  const Relation* relation = head->find(name);
  return relation != nullptr ? relation->view || relation->source
                             : find_object(*head, ObjectKind::plain_view, name) != nullptr;
}

const StepDefinition* Waits::awaited_writer(const std::string& table, const StepDefinition* reader) const {
  const auto found = std::ranges::find_if(project_.steps, [&](const StepDefinition& step) {
    return &step != reader && !finished.contains(step.name) && lists_table(step.writes, table);
  });
  return found == project_.steps.end() ? nullptr : &*found;
}

std::string Waits::awaited_by(const std::string& name) const {
  for (const auto* names : {&stage_.unready, &stage_.provisional}) {
    if (const auto found = names->find(name); found != names->end()) return found->second;
  }
  return "";
}

bool Waits::waits_for_itself(const StepDefinition& step) const {
  const StepDefinition* waiting = &step;
  for (std::size_t turn = 0; turn < project_.steps.size(); ++turn) {
    std::string name = awaited_input(*waiting).value_or("");
    while (!awaited_by(name).empty()) name = awaited_by(name);
    waiting = stage_.failed.contains(name) ? nullptr : awaited_writer(name);
    if (waiting == nullptr || waiting == &step) break;
  }
  return waiting == &step;
}

std::optional<std::string> Waits::awaited_input(const StepDefinition& step) const {
  for (const std::string& input : step.reads) {
    if (awaited_writer(input, &step) != nullptr) return input;
    if (stage_.provisional.contains(input) && !released_.contains(step.name) && !lists_table(step.writes, input))
      return input;
    const auto unready = stage_.unready.find(input);
    if (lists_table(step.writes, input) || unready == stage_.unready.end()) continue;
    if (is_refreshed(input) || !unready->second.empty()) return input;
  }
  return std::nullopt;
}

std::pair<StepStatus, std::string> Waits::cause_of(const std::string& name, std::vector<std::string> path) const {
  if (const auto failed = stage_.failed.find(name); failed != stage_.failed.end())
    return {StepStatus::held_back, failed->second + " failed"};
  if (excluded.contains(name) && !stage_.done.contains(name)) return {StepStatus::waiting, name + " is excluded"};
  if (const std::string awaited = awaited_by(name); !awaited.empty()) return cause_of(awaited, std::move(path));
  const StepDefinition* step = awaited_writer(name, path.empty() ? nullptr : find_named(project_.steps, path.back()));
  if (step == nullptr) step = awaited_writer(name);
  if (step == nullptr) return {StepStatus::waiting, name + " is not published yet"};
  if (const std::optional<std::string> awaited = awaited_input(*step)) {
    const bool is_cycle = std::ranges::count(path, step->name) != 0;
    path.push_back(step->name);
    if (!is_cycle) return cause_of(*awaited, std::move(path));
    return {StepStatus::failed, fmt::format("steps form a cycle: {}", fmt::join(path, " waits for "))};
  }
  const StepReport* outcome = find_named(outcomes_, step->name);
  if (outcome != nullptr && outcome->reason) return {StepStatus::waiting, *outcome->reason};
  return {StepStatus::held_back, fmt::format("the step {} failed", step->name)};
}

bool Waits::release(const StepDefinition& step) {
  if (!waits_for_itself(step)) return false;
  bool is_new = released_.insert(step.name).second;
  for (std::string name = awaited_input(step).value_or(""); !awaited_by(name).empty(); name = awaited_by(name))
    is_new = stage_.untested.insert(name).second || is_new;
  return is_new;
}

}  // namespace lakelet
