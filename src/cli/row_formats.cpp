#include "cli/row_formats.h"

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "cli/aligned_table.h"
#include "lakelet/error.h"

namespace lakelet::cli {
namespace {

void visit_rows(const Result& result, TextStyle style, const Output& output,
                const std::function<void(Result::TextRow)>& visit) {
  try {
    result.for_each_row(
        [&](Result::TextRow row) {
          if (output.reader_gone()) throw CancelledError("nobody reads the output", "");
          visit(row);
        },
        style);
  } catch (const CancelledError&) {
    if (!output.reader_gone()) throw;
  }
}

void print_table(const Result& result, Output& output) {
  AlignedTable table(result.columns(), output);
  visit_rows(result, TextStyle::sql, output, [&](Result::TextRow row) { table.add(row); });
  table.finish();
}

/// An empty string is quoted, so that it differs from NULL.
std::string csv_field(const std::string& text) {
  if (!text.empty() && text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char character : text) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

void print_csv(const Result& result, Output& output) {
  print_csv_header(result.columns(), output);
  visit_rows(result, TextStyle::sql, output, [&](Result::TextRow row) { print_csv_line(row, output); });
}

/// Prints each row as an object, after `opening` or (from the second on) `separator`. Returns whether there was a row.
bool print_objects(const Result& result, std::string_view opening, std::string_view separator, Output& output) {
  std::vector<std::string> keys;
  std::set<std::string> taken;
  for (const Column& column : result.columns()) {
    // A reader of JSON keeps only one value of a key, so a name that repeats gets a suffix.
    std::string name = column.name;
    for (int number = 1; !taken.insert(name).second; ++number) name = column.name + "_" + std::to_string(number);
    keys.push_back((keys.empty() ? "{" : ",") + nlohmann::json(name).dump() + ":");
  }
  bool any = false;
  visit_rows(result, TextStyle::json, output, [&](Result::TextRow row) {
    output.write(std::exchange(any, true) ? separator : opening);
    for (std::size_t column = 0; column < row.size(); ++column) {
      output.write(keys[column]);
      output.write(row[column].value_or("null"));
    }
    output.write("}");
  });
  return any;
}

}  // namespace

void print_csv_line(Result::TextRow row, Output& output) {
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (column > 0) output.write(",");
    if (row[column]) output.write(csv_field(*row[column]));
  }
  output.write("\n");
}

void print_csv_header(const std::vector<Column>& columns, Output& output) {
  std::vector<std::optional<std::string>> header;
  for (const Column& column : columns) header.emplace_back(column.name);
  print_csv_line(header, output);
}

void print_rows(const Result& result, RowFormat format, Output& output) {
  switch (format) {
    case RowFormat::table:
      return print_table(result, output);
    case RowFormat::csv:
      return print_csv(result, output);
    case RowFormat::json:
      return output.write(print_objects(result, "[\n  ", ",\n  ", output) ? "\n]\n" : "[]\n");
    case RowFormat::jsonl:
      return output.write(print_objects(result, "", "\n", output) ? "\n" : "");
  }
}

}  // namespace lakelet::cli
