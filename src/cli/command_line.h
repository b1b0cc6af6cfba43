// The `lakelet` command. The native executable and the Python package's script both start here.
#pragma once

#include <string>
#include <vector>

namespace lakelet::cli {

/// `arguments` leaves out the program's name. Takes over the process's signals, and gives its exit status.
int run_command_line(const std::vector<std::string>& arguments);

}  // namespace lakelet::cli
