// The report page: one HTML file that needs no other.
#pragma once

#include "lakelet/lake.h"

namespace lakelet::cli {

std::string render_page(const Lake& lake);

/// Positions among the parts, each after what it reads.
std::vector<std::size_t> in_dependency_order(const Overview& overview);

/// Such as "stale: behind orders".
std::string status_of(const PartOverview& part);

}  // namespace lakelet::cli
