// What the command line asks for.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/row_formats.h"
#include "lakelet/error.h"
#include "lakelet/options.h"

namespace lakelet::cli {

struct RunCommand {
  std::string project = ".";
  RefreshOptions refresh{};
  bool json = false;
};

struct SqlCommand {
  std::string lake;
  /// Without it, standard input is read.
  std::optional<std::string> text{};
  RowFormat format = RowFormat::table;
};

struct ExplainCommand {
  std::string lake;
  std::string view;
};

struct VerifyCommand {
  std::string lake;
  std::vector<std::string> views{};
};

/// `--help` or `--version`.
struct PrintCommand {
  std::string text;
};

struct Invocation {
  std::variant<RunCommand, SqlCommand, ExplainCommand, VerifyCommand, PrintCommand> command{};
  Options options{};
};

class UsageError : public LakeletError {
  using LakeletError::LakeletError;
};

/// `arguments` leaves out the program's name. Throws UsageError.
Invocation parse_arguments(const std::vector<std::string>& arguments);

}  // namespace lakelet::cli
