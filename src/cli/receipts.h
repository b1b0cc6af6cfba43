// Keeps the receipt of a commit whose outcome is unknown, which would otherwise end with the process.
#pragma once

#include <string>

#include "lakelet/error.h"

namespace lakelet::cli {

/// The error's own hint, unless it has a receipt. That is written to a temporary file, which the hint then names.
std::string hint_keeping_receipt(const LakeletError& error);

}  // namespace lakelet::cli
