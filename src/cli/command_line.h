// The `lakelet` command. The native executable and the Python package's script both start here.
#pragma once

#include <string>
#include <vector>

#include "lakelet/options.h"

namespace lakelet::cli {

/// What a program that embeds the command adds to it.
struct Host {
  std::shared_ptr<const Extensions> extensions{};
  /// Called from the signal handler at the first Ctrl-C.
  void (*on_interrupt)() = nullptr;
};

/// `arguments` leaves out the program's name. Takes over the process's signals, and gives its exit status.
int run_command_line(const std::vector<std::string>& arguments, const Host& host = {});

}  // namespace lakelet::cli
