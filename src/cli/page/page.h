// The report page: one HTML file that needs no other.
#pragma once

#include "lakelet/lake.h"

namespace lakelet::cli {

std::string render_page(const Lake& lake);

}  // namespace lakelet::cli
