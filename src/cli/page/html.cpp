#include "cli/page/html.h"

#include "cli/text.h"

namespace lakelet::cli {

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char letter : escape_controls(text, "\n\t")) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return escaped;
}

}  // namespace lakelet::cli
