// Hooks through which a binding for another language, such as Python's, extends the library.
#pragma once

#include <filesystem>

#include "lakelet/sink.h"
#include "lakelet/step.h"

namespace lakelet {

/// Any of the hooks may be left empty.
struct Extensions {
  /// These two make a connector of a kind that the library does not have. They return null for an unknown kind.
  std::function<std::shared_ptr<VersionedSource>(const ConnectorSettings&)> make_source{};
  std::function<std::shared_ptr<Sink>(const ConnectorSettings&, const StoredSinkOptions&)> make_sink{};
  /// Returns the steps that a project's Python files define. The files' paths are relative to the project's folder.
  std::function<std::vector<StepDefinition>(const std::filesystem::path& project,
                                            const std::vector<std::filesystem::path>& files)>
      load_steps{};
  /// Returns a function that runs the tasks of sharded views on Spark, for `lakelet run --spark`.
  std::function<RunTasks()> connect_to_spark{};
};

}  // namespace lakelet
