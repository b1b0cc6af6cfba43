#include "cli/prompt.h"

#include "cli/line_editor.h"
#include "cli/receipts.h"
#include "cli/signals.h"
#include "lakelet/error.h"

namespace lakelet::cli {
namespace {

std::string bare_word(const std::string& line) {
  const std::size_t first = line.find_first_not_of(" \t\n;");
  return first == std::string::npos ? "" : line.substr(first, line.find_last_not_of(" \t\n;") + 1 - first);
}

std::vector<std::string> names_in(const Lake& lake) {
  std::vector<std::string> names;
  try {
    for (const PartOverview& part : lake.overview(0, OverviewScope::metadata_only).parts) {
      if (!part.has_rows() && part.kind != PartKind::plain_view) continue;
      names.push_back(part.name);
      for (const Column& column : part.columns) names.push_back(column.name);
    }
  } catch (const LakeletError&) {
    return names;  // The next statement tells what is wrong.
  }
  return names;
}

void run_statement(Lake& lake, const std::string& text, RowFormat format, Output& output) {
  try {
    output.progress().show("running the SQL");
    const Version before = lake.version();
    const Result result = lake.sql(text);
    if (result.is_query()) print_rows(result, format, output);
    output.flush();
    if (!result.is_query())
      output.print_remark(lake.version() == before ? "done" : "done, at version " + std::to_string(lake.version()));
  } catch (const LakeletError& error) {
    output.discard();
    output.print_error(error.what(), hint_keeping_receipt(error));
  }
}

}  // namespace

void run_prompt(Lake& lake, RowFormat format, Output& output) {
  constexpr const char* help =
      "End SQL with a semicolon. SHOW TABLES lists the tables, Tab completes names, and Ctrl-D leaves.";
  if (lake.version() == 0) output.print_remark("There is no lake at " + lake.uri() + " yet. CREATE TABLE starts one.");
  output.print_remark(help);
  LineEditor editor([&] { return names_in(lake); });
  for (std::string text; !terminated();) {
    forget_interrupt();
    const std::optional<std::string> line = editor.read(text.empty() ? "lakelet> " : "     ... ");
    if (interrupted()) {
      text.clear();
      continue;
    }
    if (!line) return;
    if (const std::string word = bare_word(*line); text.empty()) {
      if (word == "exit" || word == "quit" || word == ".exit" || word == ".quit" || word == "\\q") return;
      const bool needs_help = word == "help" || word.starts_with('.') || word.starts_with('\\');
      if (needs_help) output.print_remark(help);
      if (needs_help || word.empty()) continue;
    }
    text += *line;
    if (!is_complete_sql(text)) continue;
    editor.remember(text.substr(0, text.find_last_not_of('\n') + 1));
    run_statement(lake, std::exchange(text, {}), format, output);
  }
}

}  // namespace lakelet::cli
