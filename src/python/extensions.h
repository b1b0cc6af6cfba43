// What Python adds to the library: steps, and the connectors that exist only there.
#pragma once

#include "lakelet/extensions.h"

namespace lakelet::python {

/// Neither function needs the GIL.
std::shared_ptr<const Extensions> python_extensions();
std::vector<StepDefinition> load_python_steps(const std::filesystem::path& project,
                                              const std::vector<std::filesystem::path>& files);

}  // namespace lakelet::python
