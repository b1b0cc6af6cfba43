// The commands that tell about a lake.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "cli/aligned_table.h"
#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/page/page.h"
#include "cli/parts.h"
#include "cli/text.h"

namespace lakelet::cli {
namespace {

using Cells = std::vector<std::optional<std::string>>;

JsonTree describe(const PartOverview& part, const Overview& overview) {
  JsonTree json{{"name", part.name},
                {"kind", to_string(part.kind)},
                {"stale", part.status.stale},
                {"behind", part.status.behind},
                {"reason", or_null(part.status.reason)},
                {"unchecked", part.status.unchecked},
                {"broken", or_null(part.status.broken)},
                {"inputs", JsonTree::array()}};
  for (const std::size_t input : part.inputs) json["inputs"].push_back(overview.parts[input].name);
  if (part.has_rows()) json.update({{"version", part.version}, {"rows", part.rows}, {"size_bytes", part.size_bytes}});
  if (part.kind == PartKind::view) json["state_bytes"] = part.state_bytes;
  if (part.held_log_bytes) json["held_log_bytes"] = *part.held_log_bytes;
  if (part.comment) json["comment"] = *part.comment;
  for (const CheckOverview& check : part.checks) {
    json["checks"][check.name] = {
        {"on_fail", to_string(check.on_fail)}, {"failing_rows", or_null(check.failing_rows)}, {"stale", check.stale}};
  }
  for (const IndexOverview& index : part.indexes) {
    json["indexes"].push_back({{"name", index.name.empty() ? JsonTree() : JsonTree(index.name)},
                               {"columns", index.columns},
                               {"unique", index.is_unique},
                               {"declared", index.is_declared},
                               {"size_bytes", index.size_bytes},
                               {"views", index.views}});
  }
  if (!part.location.empty()) json["location"] = part.location;
  return json;
}

JsonTree describe(const StorageUse& use) {
  JsonTree json{{"total_bytes", use.total_bytes()}, {"objects", use.objects}};
  for (const StoragePart& part : storage_parts(use)) json[part.key] = part.bytes;
  return json;
}

void print_indexes(const Overview& overview, Output& output) {
  std::vector<Cells> lines;
  for (const PartOverview& part : overview.parts) {
    for (const IndexOverview& index : part.indexes) {
      const char* declared_kind = index.is_unique ? "unique" : "index";
      lines.push_back({fmt::format("{} ({})", part.name, fmt::join(index.columns, ", ")), index.name,
                       index.is_declared ? declared_kind : "kept by views", format_size(index.size_bytes),
                       fmt::to_string(fmt::join(index.views, ", "))});
    }
  }
  if (lines.empty()) return;
  AlignedTable table({{"index on", ""}, {"name", ""}, {"kind", ""}, {"size", "BIGINT"}, {"shared by", ""}}, output);
  for (const Cells& line : lines) table.add(line);
  table.finish(lines.size() == 1 ? "1 index" : format_number(lines.size()) + " indexes");
  output.write("\n");
}

void print_storage(const StorageUse& use, Output& output) {
  AlignedTable table({{"storage", ""}, {"size", "BIGINT"}}, output);
  for (const StoragePart& part : storage_parts(use)) {
    if (part.bytes != 0 || !part.is_rare) table.add(Cells{part.label, format_size(part.bytes)});
  }
  table.finish(fmt::format("{} in {}", format_size(use.total_bytes()), format_count(use.objects, "object")));
}

JsonTree describe(const Explanation& view) {
  JsonTree json{{"name", view.name},
                {"query", view.query},
                {"refresh", to_string(view.refresh)},
                {"mode", to_string(view.mode)},
                {"reason", or_null(view.reason)},
                {"epsilon", or_null(view.epsilon)},
                {"inputs", JsonTree::object()},
                {"operators", JsonTree::array()}};
  for (const auto& [name, version] : view.inputs) json["inputs"][name] = version;
  for (const ExplainedOperator& step : view.operators) {
    json["operators"].push_back({{"depth", step.depth},
                                 {"kind", step.kind},
                                 {"detail", step.detail},
                                 {"strategy", step.strategy},
                                 {"state_rows", step.state_rows},
                                 {"state_bytes", step.state_bytes},
                                 {"placement", or_null(step.placement)}});
  }
  json["shard_by"] = view.shard_by;
  json["partitioned"] = view.partitioned;
  json["replicated"] = view.replicated;
  json["shards"] = JsonTree::array();
  for (const auto& [partitioned, replicated] : view.shards) {
    json["shards"].push_back({{"partitioned_bytes", partitioned}, {"replicated_bytes", replicated}});
  }
  json["notices"] = view.notices;
  return json;
}

}  // namespace

ExitStatus execute(const StatusCommand& command, const Options& options, Output& output) {
  const Lake lake = open_lake(command, options, Access::read);
  const Overview overview = lake.overview();
  output.progress().show("adding up the objects");
  const StorageUse storage = lake.storage_use();
  if (command.json) {
    JsonTree json{{"branch", options.branch}, {"version", overview.version}, {"parts", JsonTree::array()}};
    for (const PartOverview& part : overview.parts) json["parts"].push_back(describe(part, overview));
    json["storage"] = describe(storage);
    print_json(json, output);
    return ExitStatus::done;
  }
  AlignedTable table(
      {{"name", ""}, {"kind", ""}, {"rows", "BIGINT"}, {"size", "BIGINT"}, {"version", "BIGINT"}, {"status", ""}},
      output);
  for (const std::size_t position : in_dependency_order(overview)) {
    const PartOverview& part = overview.parts[position];
    const auto if_stored = [&](const std::string& text) { return part.has_rows() ? text : ""; };
    table.add(Cells{part.name, to_string(part.kind), if_stored(format_number(part.rows)),
                    if_stored(format_size(part.size_bytes)), if_stored(std::to_string(part.version)), status_of(part)},
              part.status.stale ? Style::warning : Style::plain);
  }
  table.finish(fmt::format("branch {}, version {}", escape_controls(options.branch), overview.version));
  output.write("\n");
  print_indexes(overview, output);
  print_storage(storage, output);
  return ExitStatus::done;
}

ExitStatus execute(const LogCommand& command, const Options& options, Output& output) {
  const Lake lake = open_lake(command, options, Access::read);
  const std::vector<CommitInfo> commits = lake.history(command.limit, command.table);
  // A dropped table has a history too, so only now is a name that is not there an error.
  if (command.table && commits.empty() && command.limit != 0) lake.table(*command.table);
  if (command.json) {
    JsonTree json = JsonTree::array();
    for (const auto& [version, time, operation, message, tables] : commits) {
      json.push_back({{"version", version},
                      {"time", exact_time(time)},
                      {"operation", operation},
                      {"message", or_null(message)},
                      {"tables", tables}});
    }
    print_json(json, output);
    return ExitStatus::done;
  }
  AlignedTable table({{"version", "BIGINT"}, {"time (UTC)", ""}, {"operation", ""}, {"tables", ""}, {"message", ""}},
                     output);
  for (const auto& [version, time, operation, message, tables] : commits) {
    table.add(Cells{std::to_string(version), readable_time(time), operation,
                    shortened(fmt::to_string(fmt::join(tables, ", ")), 60), message.value_or("")});
  }
  table.finish(format_count(commits.size(), "commit"));
  return ExitStatus::done;
}

ExitStatus execute(const ExplainCommand& command, const Options& options, Output& output) {
  const Explanation explanation = open_lake(command, options, Access::read).explain(command.view);
  command.json ? print_json(describe(explanation), output) : output.write_lines(to_string(explanation));
  return ExitStatus::done;
}

ExitStatus execute(const VerifyCommand& command, const Options& options, Output& output) {
  const Verification verification = open_lake(command, options, Access::read).verify(command.views);
  JsonTree json{{"ok", verification.ok()}, {"views", JsonTree::object()}};
  if (!command.json) print_outcome(to_string(verification), output);
  for (const ViewVerification& view : verification.views) {
    json["views"][view.name] = {
        {"differing_rows", view.differing_rows}, {"tied_rows", view.tied_rows}, {"skipped", or_null(view.skipped)}};
    if (!view.differences || command.json) continue;
    output.write_lines("\nRows that " + view.name + " holds too often (_weight above 0) or lacks (below 0):");
    print_rows(*view.differences, RowFormat::table, output);
  }
  if (command.json) print_json(json, output);
  return verification.ok() ? ExitStatus::done : ExitStatus::failed;
}

ExitStatus execute(const CheckCommand& command, const Options& options, Output& output) {
  Lake lake = open_lake(command, options, command.repair ? Access::write : Access::read);
  output.progress().show("checking every file");
  std::vector<std::string> problems = lake.check();
  if (command.repair && !problems.empty()) {
    output.print_remark(to_string(lake.refresh({.full = true})));
    output.progress().show("checking every file again");
    problems = lake.check();
  }
  if (command.json) {
    print_json({{"ok", problems.empty()}, {"problems", problems}}, output);
  } else {
    for (const std::string& problem : problems) output.write_lines(problem);
    output.write_lines(problems.empty() ? "no problems" : format_count(problems.size(), "problem"),
                       problems.empty() ? Style::good : Style::bad);
    output.flush();
    if (!problems.empty() && !command.repair)
      output.print_remark("--repair rebuilds views' state and checkpoints. Other files need a backup.");
  }
  return problems.empty() ? ExitStatus::done : ExitStatus::failed;
}

ExitStatus execute(const ReportCommand& command, const Options& options, Output& output) {
  output.progress().show("gathering the report");
  const std::string page = render_page(open_lake(command, options, Access::read));
  if (command.file == "-") {
    output.write(page);
    return ExitStatus::done;
  }
  if (std::ofstream file(command.file); !(file << page << std::flush)) {
    throw StorageError(fmt::format("cannot write {}: {}", command.file, std::generic_category().message(errno)),
                       "pass another file with --output");
  }
  output.write_lines("wrote " + command.file);
  return ExitStatus::done;
}

}  // namespace lakelet::cli
