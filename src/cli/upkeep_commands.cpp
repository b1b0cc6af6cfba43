// The commands about branches, old versions and files.
#include <fmt/format.h>

#include "cli/aligned_table.h"
#include "cli/commands.h"
#include "cli/listing.h"

namespace lakelet::cli {
namespace {

void list_refs(const RefCommand& command, const Options& options, Output& output) {
  const Lake lake = open_lake(command, options, Access::read);
  JsonTree json = JsonTree::array();
  AlignedTable table({{"name", ""}, {"version", "BIGINT"}}, output);
  for (const std::string& name : command.is_tag ? lake.tags() : lake.branches()) {
    Options on_ref = options;
    on_ref.branch = name;
    const Version version = open_lake(command, on_ref, Access::read).version();
    json.push_back({{"name", name}, {"version", version}});
    if (!command.json) table.add(std::array<std::optional<std::string>, 2>{name, std::to_string(version)});
  }
  command.json ? print_json(json, output) : table.finish("");
}

/// Creates, drops or merges a branch or a tag, and returns a message that says what it did.
std::string change_ref(const RefCommand& command, const std::string& name, Lake lake) {
  if (command.merge) {
    lake.merge_branch(name);
    return "merged";
  }
  if (command.drop) {
    command.is_tag ? lake.drop_tag(name) : lake.drop_branch(name);
    return "dropped";
  }
  command.is_tag ? lake.create_tag(name, command.version) : lake.create_branch(name, command.version);
  return "created";
}

}  // namespace

ExitStatus execute(const RefCommand& command, const Options& options, Output& output) {
  if (!command.name) {
    list_refs(command, options, output);
    return ExitStatus::done;
  }
  const std::string action = change_ref(command, *command.name, open_lake(command, options, Access::write));
  if (command.json) {
    print_json({{"name", *command.name}, {"action", action}}, output);
  } else {
    output.write_lines(fmt::format("{} the {} {}{}", action, command.is_tag ? "tag" : "branch", *command.name,
                                   command.merge ? " into " + options.branch : ""));
  }
  return ExitStatus::done;
}

ExitStatus execute(const RestoreCommand& command, const Options& options, Output& output) {
  const Table table = open_lake(command, options, Access::write).restore(command.table, command.version);
  print_outcome(fmt::format("{}: restored to version {}, {}", table.name(), command.version,
                            format_count(table.row_count(), "row")),
                output);
  return ExitStatus::done;
}

ExitStatus execute(const MaintainCommand& command, const Options& options, Output& output) {
  Lake lake = open_lake(command, options, Access::write);
  std::vector<Table> tables;
  for (const std::string& name : command.tables) tables.push_back(lake.table(name));
  for (const PartOverview& part :
       command.tables.empty() ? lake.overview(0, OverviewScope::metadata_only).parts : std::vector<PartOverview>()) {
    if (part.has_rows()) tables.push_back(lake.table(part.name));
  }
  JsonTree json = JsonTree::object();
  try {
    for (const Table& table : tables) {
      output.progress().show("maintaining " + table.name());
      const std::vector<Version> versions = table.maintain().value().result();
      json[table.name()] = versions;
      if (command.json) continue;
      const std::string effect = "rewritten, and now in " + format_count(table.latest().files().size(), "fragment");
      print_outcome(fmt::format("{}: {}", table.name(), versions.empty() ? "unchanged" : effect), output);
      output.flush();
    }
  } catch (const LakeletError&) {
    lake.close();  // The task must end before the program does.
    throw;
  }
  if (command.json) print_json(json, output);
  return ExitStatus::done;
}

ExitStatus execute(const CollectCommand& command, const Options& options, Output& output) {
  const bool is_dry = command.options.dry_run;
  Lake lake = open_lake(command, options, is_dry ? Access::read : Access::write);
  output.progress().show("collecting garbage");
  const Collected counts = lake.garbage_collect(command.options);
  if (command.json) {
    print_json({{"expired", counts.expired},
                {"data", counts.data},
                {"blobs", counts.blobs},
                {"records", counts.records},
                {"checkpoints", counts.checkpoints},
                {"leftovers", counts.leftovers},
                {"bytes", counts.bytes},
                {"held_back", counts.held_back},
                {"held_back_bytes", counts.held_back_bytes}},
               output);
    return ExitStatus::done;
  }
  if (command.options.older_than)
    output.write_lines((is_dry ? "would forget " : "forgot ") + format_count(counts.expired, "version"));
  output.write_lines(fmt::format("{} {}, {}, {}, {} and {}: {}", is_dry ? "would delete" : "deleted",
                                 format_count(counts.data, "data file"), format_count(counts.blobs, "blob"),
                                 format_count(counts.records, "record"), format_count(counts.checkpoints, "checkpoint"),
                                 format_count(counts.leftovers, "leftover"), format_size(counts.bytes)));
  if (counts.held_back != 0) {
    output.write_lines(fmt::format(
        "the grace period {} back {} ({}); run gc again after it, or with --grace-period 0 if nothing is reading",
        is_dry ? "would hold" : "held", format_count(counts.held_back, "object"), format_size(counts.held_back_bytes)));
  }
  return ExitStatus::done;
}

}  // namespace lakelet::cli
