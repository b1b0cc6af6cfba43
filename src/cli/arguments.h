// What the command line asks for.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/row_formats.h"
#include "lakelet/error.h"
#include "lakelet/file_source.h"
#include "lakelet/revision.h"
#include "lakelet/upkeep.h"

namespace lakelet::cli {

struct InitCommand {
  std::string folder;
};

struct RunCommand {
  std::string project = ".";
  RefreshOptions refresh{};
  std::vector<std::string> exclude{};
  /// The lake to use in place of the project's own.
  std::optional<std::string> lake{};
  bool allow_drop = false;
  bool dry_run = false;
  bool keep_going = false;
  bool watch = false;
  double interval_seconds = 1;
  bool spark = false;
  bool json = false;
};

struct TestCommand {
  std::string project = ".";
  RefreshOptions refresh{};
  /// The lake to use in place of the project's own.
  std::optional<std::string> lake{};
  bool json = false;
};

/// What the commands that take a lake share.
struct LakeCommand {
  std::string lake{};
  bool json = false;
};

struct SqlCommand : LakeCommand {
  /// The SQL to run. Without it, standard input is read.
  std::optional<std::string> text{};
  RowFormat format = RowFormat::table;
};

struct LoadCommand : LakeCommand {
  std::string table{};
  std::vector<std::string> files{};
  LoadOptions options{};
};

struct ChangesCommand : LakeCommand {
  std::string table{};
  std::optional<Version> since{};
  std::optional<Version> until{};
  RowFormat format = RowFormat::table;
};

struct StatusCommand : LakeCommand {};

struct LogCommand : LakeCommand {
  std::optional<std::string> table{};
  std::size_t limit = SIZE_MAX;
};

struct ExplainCommand : LakeCommand {
  std::string view{};
};

struct VerifyCommand : LakeCommand {
  std::vector<std::string> views{};
};

struct CheckCommand : LakeCommand {
  bool repair = false;
};

struct MaintainCommand : LakeCommand {
  std::vector<std::string> tables{};
};

struct CollectCommand : LakeCommand {
  CollectionOptions options{};
};

/// `branch` or `tag`.
struct RefCommand : LakeCommand {
  bool is_tag = false;
  std::optional<std::string> name{};
  std::optional<Version> version{};
  bool drop = false;
  bool merge = false;
};

struct RestoreCommand : LakeCommand {
  std::string table{};
  Version version = 0;
};

struct DiffCommand : LakeCommand {
  std::optional<std::string> table{};
  std::string against{};
  RowFormat format = RowFormat::table;
};

struct RollbackCommand : LakeCommand {
  std::string target{};
  RollbackOptions options{};
};

struct ReportCommand : LakeCommand {
  std::string file = "lakelet-report.html";
};

/// `--help`, `--version` or `completion`.
struct PrintCommand {
  std::string text;
};

using Command =
    std::variant<InitCommand, RunCommand, TestCommand, SqlCommand, LoadCommand, ChangesCommand, StatusCommand,
                 LogCommand, ExplainCommand, VerifyCommand, CheckCommand, MaintainCommand, CollectCommand, RefCommand,
                 RestoreCommand, DiffCommand, RollbackCommand, ReportCommand, PrintCommand>;

struct Invocation {
  Command command{};
  Options options{};
};

class UsageError : public LakeletError {
  using LakeletError::LakeletError;
};

/// `arguments` leaves out the program's name. Throws UsageError.
Invocation parse_arguments(const std::vector<std::string>& arguments);

}  // namespace lakelet::cli
