// Runs the checks and tests of what a refresh reaches. A check runs right after its subject if it reads nothing else.
// The others run last, since they may read that subject's own readers.
#pragma once

#include <deque>

#include "commands/refresh_state.h"

namespace lakelet {

class CheckRuns {
 public:
  /// Brings up to date what a check reads, and returns those names.
  using VisitInputs = std::function<NameSet(const ViewSpecification&)>;

  CheckRuns(RefreshState& state, VisitInputs visit_inputs) : state_(state), visit_inputs_(std::move(visit_inputs)) {}

  /// Adds a test, or a check that the request defines among its views, in place of any with that name.
  void define(const ViewSpecification& test);
  bool is_defined(const std::string& name) const { return tests_.contains(name); }

  void queue_check(const std::string& name);
  /// Call it for each name that has been brought up to date, or found to need no work.
  void queue_checks_of(const std::string& subject);
  void queue_all_tests();
  /// Runs what is queued, which may queue more, and then holds back what has failed or must wait.
  void finish();

 private:
  void visit_check(const std::string& name);
  void judge(const ViewSpecification& check, const NameSet& inputs);
  /// This waits until several checks have run, since no more can run on a view that has been taken back.
  void hold_failed_checks();
  /// A view that commits untested takes its test along, so that every later refresh must run that first.
  void declare_waiting_checks();

  RefreshState& state_;
  VisitInputs visit_inputs_;
  std::map<std::string, ViewSpecification, NameOrder> tests_;
  std::map<std::string, NameSet, NameOrder> tests_of_;
  /// The checks that have been queued, and the names whose checks have.
  NameSet queued_;
  std::deque<std::string> later_checks_;
  std::vector<std::string> failed_checks_;
  std::vector<ViewSpecification> waiting_checks_;
};

}  // namespace lakelet
