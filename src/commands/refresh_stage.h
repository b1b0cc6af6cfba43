// The progress of a project's run, in which several refreshes alternate with steps.
#pragma once

#include <exception>

#include "catalog/names.h"
#include "lakelet/error.h"

namespace lakelet {

struct RefreshStage {
  /// The views and sources that are up to date, or are to be left as they are.
  NameSet done{};
  /// Names that are not ready to be read, each with the unready name that it waits for. That is empty for a name that
  /// has failed, or that a step has yet to write.
  std::map<std::string, std::string, NameOrder> unready{};
  /// What has failed, each with the title by which reports know it.
  std::map<std::string, std::string, NameOrder> failed{};
  std::vector<Failure> failures{};
  std::exception_ptr first_error{};
  /// Names that may commit before a test of theirs has run, because the test awaits a step that reads them.
  NameSet untested{};
  /// Those of them that the last refresh committed or let through, each with the unready name that it waits for.
  std::map<std::string, std::string, NameOrder> provisional{};
  /// The tables that steps have made from provisional rows, each with the inputs of its step.
  std::map<std::string, NameSet, NameOrder> made_from{};
  /// The views and sources that are left as they are, and whose checks are not run for their own sake.
  NameSet excluded{};
  /// The title of each check and test that has been reached, by the name of its view.
  std::map<std::string, std::string, NameOrder> check_titles{};
  /// The tables that steps read or write. Selecting one, which has nothing to refresh, runs its tests.
  NameSet step_tables{};
  /// In a forecast: what would change, though it has been left as it is.
  NameSet changing{};

  /// Records the error that is being handled. It does not make the name unready.
  void fail(const std::string& name, const std::string& title, const LakeletError& error) {
    failed.emplace(name, title);
    failures.push_back({title, error.what(), error.hint()});
    if (!first_error) first_error = std::current_exception();
  }

  /// Whether the name has failed, or waits for something that has.
  bool is_lost(const std::string& name) const {
    const auto awaited = unready.find(name);
    return failed.contains(name) || (awaited != unready.end() && is_lost(awaited->second));
  }
};

}  // namespace lakelet
