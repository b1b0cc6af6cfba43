#include "project/source_settings.h"

#include "catalog/names.h"
#include "connectors/facts.h"
#include "connectors/files/spelling.h"
#include "lakelet/error.h"
#include "project/connector_settings.h"

namespace lakelet {
namespace {

[[noreturn]] void refuse(const SettingsTable& table, const std::string& key, const std::string& value,
                         const char* hint) {
  throw UnsupportedError(fmt::format("{}: this release does not support {} = {:?}", table.origin(key), key, value),
                         hint);
}

void read_location(const SettingsTable& table, FileSettings& settings) {
  if (const auto format = table.text("format")) {
    const char* hint = R"(use "csv", "json", "parquet", "delta", "iceberg" or "lake", or leave it out)";
    if (*format == "xlsx") refuse(table, "format", *format, hint);
    settings.format = parse_file_format(*format);
    if (!settings.format) table.fail("format", fmt::format("format cannot be {:?}", *format), hint);
  }
  const auto path = table.text("path");
  if (!path) {
    throw InvalidInputError(fmt::format("{}: {} has no path", settings.origin(), settings.section()),
                            R"(add one that names a file, a folder or a glob, such as path = "data/orders")");
  }
  settings.path = checked_path(table, "path", *path);
  settings.hive_partitioning = table.flag("hive_partitioning").value_or(true);
}

void read_row_rules(const SettingsTable& table, FileSettings& settings) {
  settings.pk = table.texts("pk").value_or(settings.pk);
  if (duckdb::case_insensitive_set_t(settings.pk.begin(), settings.pk.end()).size() != settings.pk.size()) {
    table.fail("pk", "pk names a column twice", "list each column of the key once");
  }
  const std::string word = table.text("mode").value_or("union");
  const std::optional<FileMode> mode = parse_file_mode(word);
  if (!mode) table.fail("mode", fmt::format("mode cannot be {:?}", word), R"(use "union", "upsert" or "latest")");
  if (mode == FileMode::upsert && settings.pk.empty()) {
    table.fail("mode", R"(the mode "upsert" needs a key)", R"(add one, such as pk = ["id"])");
  }
  settings.mode = *mode;
  const std::string on_remove = table.text("on_remove").value_or("delete");
  if (on_remove != "delete" && on_remove != "keep") {
    table.fail("on_remove", fmt::format("on_remove cannot be {:?}", on_remove), R"(use "delete" or "keep")");
  }
  settings.keep_removed = on_remove == "keep";
}

void read_value_rules(const SettingsTable& table, FileSettings& settings) {
  const auto time_format = [&](const std::string& key) {
    const auto format = table.text(key);
    if (const std::string problem = format ? check_time_format(*format) : ""; !problem.empty()) {
      table.fail(key, fmt::format("{} cannot be {:?}: {}", key, *format, problem),
                 R"(write it as for strptime, such as "%d/%m/%Y" or "%m/%d/%Y %H:%M")");
    }
    return format.value_or("");
  };
  settings.null_values = table.texts("null_values").value_or(settings.null_values);
  settings.date_format = time_format("date_format");
  settings.timestamp_format = time_format("timestamp_format");
  const auto types = table.table("types");
  if (!types) return;
  duckdb::case_insensitive_set_t seen;
  for (const std::string& column : types->keys()) {
    if (!seen.insert(column).second) types->fail(column, "types names " + column + " twice", "remove one");
    settings.types[column] = types->text(column).value_or("");
    settings.origins["types." + column] = types->origin(column);
  }
}

void read_dialect(const SettingsTable& table, FileSettings& settings) {
  const auto letter = [&](const std::string& key, const std::string& usual, const char* hint) {
    const auto text = table.text(key);
    if (text && (text->size() > 1 || *text == "\n" || *text == "\r" || (text->empty() && key != "quote"))) {
      table.fail(key, fmt::format("{} must be one ASCII character, not {:?}", key, *text), hint);
    }
    return text.value_or(usual);
  };
  settings.delimiter = letter("delimiter", settings.delimiter, R"(a tab is written "\t", in double quotes)");
  settings.quote = letter("quote", settings.quote, R"(use "" if values are never quoted)");
  if (!settings.delimiter.empty() && settings.delimiter == settings.quote) {
    table.fail("delimiter", "delimiter and quote are the same character", "change one of them");
  }
  settings.header = table.flag("header");
  settings.skip_lines = table.count("skip_lines").value_or(0);
}

}  // namespace

std::string checked_path(const SettingsTable& table, const std::string& key, const std::string& path) {
  if (path.empty()) table.fail(key, key + " is empty", "give a path, relative to the project");
  if (std::ranges::any_of(path, [](unsigned char letter) { return letter < ' '; })) {
    table.fail(key, fmt::format("{} holds a control character: {:?}", key, path), "separate folders with /");
  }
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): nothing here sets a variable.
  return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

FileSettings read_source_settings(const SettingsTable& sources, const std::string& name) {
  const SettingsTable table = sources.table(name).value();
  table.allow_only({"path", "format", "pk", "mode", "on_remove", "hive_partitioning", "types", "null_values",
                    "date_format", "timestamp_format", "delimiter", "quote", "header", "skip_lines", "checks"});
  FileSettings settings{.name = name, .origins = {{"", sources.origin(name)}}};
  try {
    settings.name = canonical_name(name);
  } catch (LakeletError& error) {
    error.locate(settings.origin());
    throw;
  }
  for (const std::string& key : table.keys()) settings.origins[key] = table.origin(key);
  read_location(table, settings);
  read_row_rules(table, settings);
  read_value_rules(table, settings);
  read_dialect(table, settings);
  settings.checks = checks_to_json(read_checks(table));
  return settings;
}

}  // namespace lakelet
