#include "cli/listing.h"

#include <ranges>

#include "cli/text.h"

namespace lakelet::cli {

void print_json(const JsonTree& json, Output& output, int indent) {
  output.write_lines(json.dump(indent, ' ', /*ensure_ascii=*/true, JsonTree::error_handler_t::replace));
}

void print_outcome(std::string_view text, Output& output) {
  for (const auto part : std::views::split(text, '\n')) {
    const std::string line = escape_controls({part.begin(), part.end()});
    const std::size_t label = line.find(": ") == std::string::npos ? 0 : line.find(": ") + 1;
    if (line.ends_with(": unchanged") || line.ends_with(": already committed")) {
      output.write(line, Style::faint);
    } else {
      output.write(line.substr(0, label), line.starts_with("  note:") ? Style::warning : Style::bold);
      output.write(line.substr(label), line.ends_with(": failed") ? Style::bad : Style::plain);
    }
    output.write("\n");
  }
}

}  // namespace lakelet::cli
