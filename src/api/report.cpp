// Formats reports as text.
#include "lakelet/report.h"

#include "catalog/names.h"
#include "lakelet/error.h"
#include "lakelet/file_source.h"
#include "lakelet/verification.h"

namespace lakelet {
namespace {

std::string format_row_counts(std::uint64_t inserted, std::uint64_t deleted) {
  return fmt::format("+{} -{} rows", format_number(inserted), format_number(deleted));
}

std::string format_effect(std::uint64_t inserted, std::uint64_t deleted, double seconds) {
  return format_row_counts(inserted, deleted) + ", " + format_duration(seconds);
}

std::string format_notices(const std::vector<std::string>& notices) {
  std::string lines;
  for (const std::string& notice : notices) lines += "\n  note: " + notice;
  return lines;
}

std::string line_of(const SourceReport& source) {
  if (source.detached) return source.name + ": detached; add it again to read it";
  const std::string news = describe_pull(source);
  std::string line = source.name + ": " + (news.empty() ? "unchanged" : news + ", " + format_duration(source.seconds));
  if (!source.proved.empty()) line += fmt::format("\n  proved by facts: {}", fmt::join(source.proved, ", "));
  if (!source.checked.empty()) line += fmt::format("\n  checked on the rows: {}", fmt::join(source.checked, ", "));
  return line + format_notices(source.notices);
}

std::string line_of(const ViewReport& view) {
  if (view.mode == RefreshMode::unchanged) return view.name + ": unchanged";
  return fmt::format("{}: {}{}, {}{}{}", view.name, to_string(view.mode), view.reason ? " (" + *view.reason + ")" : "",
                     format_effect(view.inserted, view.deleted, view.seconds),
                     view.tasks.empty() ? "" : ", " + format_count(view.tasks.size(), "task"),
                     format_notices(view.notices));
}

std::string line_of(const StepReport& step) {
  std::string line = fmt::format("step {}: {}", step.name, to_string(step.status));
  if (step.reason) line += fmt::format(" ({})", *step.reason);
  if (step.status != StepStatus::ran && step.status != StepStatus::skipped) return line;
  return fmt::format("{}, changed {}, {}", line,
                     step.changed.empty() ? "nothing" : fmt::to_string(fmt::join(step.changed, " and ")),
                     format_duration(step.seconds));
}

std::string line_of(const SinkWrite& write) {
  const std::string line = fmt::format("sink {}: {}", write.sink, to_string(write.action));
  return write.action == SinkAction::already_committed ? line
                                                       : line + ", " + format_row_counts(write.inserted, write.deleted);
}

std::string list_or_none(const std::vector<std::string>& names) {
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

std::string join_lines(const std::vector<std::string>& lines, const char* if_none) {
  return lines.empty() ? if_none : fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace

std::string describe_pull(const SourceReport& source) {
  std::vector<std::string> parts;
  if (source.end && source.start != source.end) {
    parts.push_back(source.start ? fmt::format("version {} to {}", *source.start, *source.end)
                                 : fmt::format("version {}", *source.end));
    if (source.fallback) parts.push_back(fmt::format("read whole ({})", *source.fallback));
    if (!source.fallback) parts.emplace_back(source.kind == "change_feed" ? "change feed" : "snapshot diff");
    if (source.trusted && !source.fallback) parts.back() += fmt::format(" (rests on {})", *source.trusted);
  }
  const auto add = [&](const std::vector<std::string>& files, const char* noun) {
    if (!files.empty()) parts.push_back(format_count(files.size(), noun));
  };
  add(source.new_files, "new file");
  add(source.edited_files, "edited file");
  add(source.removed_files, "removed file");
  if (parts.empty() && source.inserted == 0 && source.deleted == 0) return "";
  parts.push_back(format_row_counts(source.inserted, source.deleted));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string to_string(const CheckReport& check) {
  if (check.failing_rows == 0) return check.name + ": passed";
  std::string text =
      fmt::format("{}: {} {}{}", check.name, format_count(check.failing_rows, "row"),
                  check.failing_rows == 1 ? "fails" : "fail", check.on_fail == OnFail::warn ? " (warning)" : "");
  for (const std::string& row : check.examples) text += "\n  " + row;
  return text;
}

std::string to_string(StepStatus status) {
  constexpr std::array words{"ran", "skipped", "unchanged", "waiting", "held back", "failed"};
  return words.at(static_cast<std::size_t>(status));
}

const ViewReport& Report::view(const std::string& name) const {
  for (const ViewReport& report : views) {
    if (StringUtil::CIEquals(report.name, canonical_name(name))) return report;
  }
  throw NotFoundError(fmt::format("the refresh did not cover a view named {}", name), "check the name");
}

std::string to_string(const Report& report) {
  std::vector<std::string> lines = report.notices;
  for (const std::string& name : report.dropped) lines.push_back(name + ": dropped");
  for (const SourceReport& source : report.sources) {
    if (!report.is_dry_run) lines.push_back(line_of(source));
  }
  for (const auto& [name, verb, reason] : report.actions) {
    lines.push_back(fmt::format("{}: {}{}{}", name, report.is_dry_run ? "would be " : "", verb,
                                reason.empty() ? "" : " (" + reason + ")"));
  }
  for (const StepReport& step : report.steps) lines.push_back(line_of(step));
  for (const ViewReport& view : report.views) lines.push_back(line_of(view));
  std::uint64_t passed = 0;
  for (const CheckReport& check : report.checks) {
    passed += check.failing_rows == 0 ? 1 : 0;
    if (check.failing_rows != 0) lines.push_back(to_string(check));
  }
  if (passed != 0) lines.push_back(format_count(passed, "check") + " passed");
  for (const auto& [name, status, reason] : report.postponed) {
    lines.push_back(fmt::format("{}: {} ({})", name, to_string(status), reason));
  }
  for (const SinkWrite& write : report.writes) lines.push_back(line_of(write));
  for (const std::string& name : report.detached_sinks) {
    lines.push_back(fmt::format("sink {}: detached; add it again to write it", name));
  }
  for (const Failure& failure : report.failures) {
    const auto is_it = [&](const StepReport& step) { return step.name == failure.name; };
    const std::string line = failure.name + ": failed";
    if (std::ranges::none_of(report.steps, is_it) && std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
  return join_lines(lines, report.is_dry_run ? "nothing would be done" : "nothing to refresh");
}

std::string to_string(const LoadReport& report) {
  const std::string text =
      fmt::format("{}: {}{}, {}{}, {}", report.table, report.created ? "created, " : "",
                  format_count(report.files.size(), "file"), format_row_counts(report.inserted, report.deleted),
                  report.updated == 0 ? "" : fmt::format(", {} updated", format_number(report.updated)),
                  format_duration(report.seconds));
  return text + format_notices(report.notices);
}

std::string to_string(const Explanation& explanation) {
  std::vector<std::string> inputs;
  for (const auto& [name, version] : explanation.inputs) inputs.push_back(fmt::format("{}@v{}", name, version));
  std::vector<std::string> lines{fmt::format("{}: {}{}", explanation.name, to_string(explanation.mode),
                                             explanation.reason ? " (" + *explanation.reason + ")" : ""),
                                 "inputs: " + list_or_none(inputs),
                                 "epsilon: " + (explanation.epsilon ? fmt::to_string(*explanation.epsilon) : "none")};
  if (!explanation.shards.empty()) {
    lines.push_back(fmt::format("shards: {}, by {}", explanation.shards.size(), fmt::join(explanation.shard_by, ", ")));
    lines.push_back("partitioned: " + list_or_none(explanation.partitioned));
    lines.push_back("replicated: " + list_or_none(explanation.replicated));
  }
  for (const std::string& notice : explanation.notices) lines.push_back("note: " + notice);
  lines.emplace_back();
  for (const ExplainedOperator& step : explanation.operators) {
    const std::string state =
        step.state_rows == 0
            ? ""
            : fmt::format("; state: {}, {}", format_count(step.state_rows, "row"), format_size(step.state_bytes));
    lines.push_back(fmt::format("{:{}}{}{}{}  [{}{}{}]", "", 2 * step.depth, step.kind, step.detail.empty() ? "" : " ",
                                step.detail, step.placement ? *step.placement + ": " : "", step.strategy, state));
  }
  return join_lines(lines, "");
}

bool Verification::ok() const {
  return std::ranges::none_of(views, [](const ViewVerification& view) { return view.differences.has_value(); });
}

std::string to_string(const Verification& verification) {
  std::vector<std::string> lines;
  for (const ViewVerification& view : verification.views) {
    std::string outcome = view.skipped ? "not checked, because " + *view.skipped : "ok";
    if (view.tied_rows != 0)
      outcome += fmt::format(" (ties fell differently in {})", format_count(view.tied_rows, "row"));
    if (view.differences) outcome = "differs from its query in " + format_count(view.differing_rows, "row");
    lines.push_back(view.name + ": " + outcome);
  }
  return join_lines(lines, "no views to verify");
}

}  // namespace lakelet
