// What a front in another language adds to the library.
#pragma once

#include <filesystem>

#include "lakelet/sink.h"
#include "lakelet/step.h"

namespace lakelet {

/// Each may be empty.
struct Extensions {
  /// Makes a connector of a kind that the library does not have, or gives null.
  std::function<std::shared_ptr<VersionedSource>(const ConnectorSettings&)> make_source{};
  std::function<std::shared_ptr<Sink>(const ConnectorSettings&, const StoredSinkOptions&)> make_sink{};
  /// Gives the steps in a project's Python files, whose paths are relative to the project's folder.
  std::function<std::vector<StepDefinition>(const std::filesystem::path& project,
                                            const std::vector<std::filesystem::path>& files)>
      load_steps{};
  /// For `lakelet run --spark`.
  std::function<RunTasks()> connect_to_spark{};
};

}  // namespace lakelet
