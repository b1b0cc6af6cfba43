#include "views/failures/wording.h"

#include "formats/shape.h"

namespace lakelet {

std::string describe_values(ClientContext& context, const NamedValues& values) {
  constexpr std::size_t most_values = 8;
  std::vector<std::string> parts;
  for (const auto& [name, value] : values | std::views::take(most_values)) {
    parts.push_back(describe_cell(context, name, value));
  }
  if (values.size() > most_values) parts.push_back(fmt::format("{} more", values.size() - most_values));
  if (parts.size() < 2) return fmt::to_string(fmt::join(parts, ""));
  return fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

std::string bare_message(std::string message, const std::string& origin) {
  while (!origin.empty() && (message.starts_with(origin + ": ") || message.starts_with(origin + ", line "))) {
    message.erase(0, message.find(": ", origin.size()) + 2);
  }
  if (const std::size_t caret = message.rfind("\n      | "); caret != std::string::npos && caret != 0) {
    message = message.substr(0, message.rfind('\n', caret - 1));
  }
  message = message.substr(0, std::min(message.find("\n\nLINE "), message.rfind(" when casting from source column")));
  StringUtil::RTrim(message);
  return message;
}

bool are_messages_alike(const std::string& first, const std::string& second) {
  const auto start = [](const std::string& text) { return text.substr(0, text.find_first_of("'\"(:0123456789")); };
  return start(first) == start(second);
}

std::string as_clause(const std::string& message) {
  constexpr std::size_t most_bytes = 400;
  std::vector<std::string> lines = StringUtil::Split(message.substr(0, message.find("\n\nUse \"SET ")), '\n');
  // DuckDB repeats a text that it cannot parse, with a caret on the next line.
  const auto caret = std::ranges::find_if(lines, [](const std::string& line) {
    return line.ends_with('^') && line.find_first_not_of(' ') == line.size() - 1;
  });
  if (caret != lines.end() && caret - lines.begin() >= 2) lines.erase(caret - 1, caret + 1);
  for (std::string& line : lines) {
    if (line.starts_with("Error: ")) line.erase(0, line.find(' ') + 1);
    line.erase(line.find_last_not_of(" .!") + 1);
  }
  std::erase(lines, "");
  return cut_text(fmt::to_string(fmt::join(lines, ": ")), most_bytes);
}

std::string describe_refused_cast(ClientContext& context, const duckdb::Value& value, const LogicalType& type) {
  constexpr std::size_t most_type_bytes = 80;
  const std::string name = cut_text(type.ToString(), most_type_bytes);
  const char* article = name.find_first_of("AEIO") == 0 ? "an" : "a";
  if (value.type().id() == LogicalTypeId::VARCHAR) {
    return fmt::format("{} is not {} {}", describe_cell(duckdb::StringValue::Get(value)), article, name);
  }
  return fmt::format("{} does not fit {} {}", spell_briefly(context, value), article, name);
}

}  // namespace lakelet
