// What the steps and the views of a run are waiting for.
#pragma once

#include "project/project.h"

namespace lakelet {

class Waits {
 public:
  /// `outcomes` are those of the steps that the run has tried so far.
  Waits(Log& log, const Project& project, RefreshStage& stage, const std::vector<StepReport>& outcomes)
      : log_(log), project_(project), stage_(stage), outcomes_(outcomes) {}

  /// Whether the name is that of a view of either kind or of a source, in the project or in the lake.
  bool is_refreshed(const std::string& name) const;
  /// Returns an input of the step that is not up to date, if there is one.
  std::optional<std::string> awaited_input(const StepDefinition& step) const;
  /// Follows what a table or a view waits for, to the first cause. `path` has the steps on the way.
  std::pair<StepStatus, std::string> cause_of(const std::string& name, std::vector<std::string> path) const;

  /// A view waits for its tests. If one of them waits for this step, which reads the view, the view must be committed
  /// first, and only this step may read it. Returns whether that is so, and was not known.
  bool release(const StepDefinition& step);

  /// The steps whose tables are up to date, or are to be left as they are.
  NameSet finished;
  /// The models and sources that are to be left as they are.
  NameSet excluded;

 private:
  /// The first step but `reader` that has yet to write the table, or did not get to.
  const StepDefinition* awaited_writer(const std::string& table, const StepDefinition* reader = nullptr) const;
  /// The unready name for which `name` waits, or the empty string.
  std::string awaited_by(const std::string& name) const;
  bool waits_for_itself(const StepDefinition& step) const;

  Log& log_;
  const Project& project_;
  RefreshStage& stage_;
  const std::vector<StepReport>& outcomes_;
  NameSet released_;
};

}  // namespace lakelet
