// `lakelet sql` on a terminal.
#pragma once

#include "cli/row_formats.h"
#include "lakelet/lake.h"

namespace lakelet::cli {

/// Reads and runs statements until Ctrl-D. An error or Ctrl-C ends only the statement.
void run_prompt(Lake& lake, RowFormat format, Output& output);

}  // namespace lakelet::cli
