// Reads the names that --select and --exclude give.
#pragma once

#include "project/project.h"

namespace lakelet {

/// Replaces each name that ends in + by that name and the models and steps that read it, however indirectly.
std::vector<std::string> with_readers(const Project& project, const std::vector<std::string>& names);

}  // namespace lakelet
