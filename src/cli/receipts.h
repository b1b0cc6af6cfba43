// Keeps the receipt of a commit whose outcome is unknown, which would otherwise end with the process.
#pragma once

#include <string>

#include "lakelet/error.h"

namespace lakelet::cli {

/// Returns the error's hint. If the error has a receipt, this writes it to a temporary file, which the hint then names.
std::string hint_keeping_receipt(const LakeletError& error);

}  // namespace lakelet::cli
