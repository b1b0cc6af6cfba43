#include "project/source_settings.h"

#include "lakelet/error.h"
#include "project/check_settings.h"
#include "project/names.h"
#include "views/checks/rules.h"

namespace lakelet {
namespace {

void read_location(const SettingsTable& table, FileSettings& settings) {
  const auto path = table.text("path");
  if (!path) {
    throw InvalidInputError(fmt::format("{}: {} has no path", settings.origin(), settings.section()),
                            R"(add one that names a file, a folder or a glob, such as path = "data/orders")");
  }
  settings.path = checked_path(table, "path", *path);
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
  settings.allow_empty = table.flag("allow_empty").value_or(false);
}

void read_types(const SettingsTable& table, FileSettings& settings) {
  const auto types = table.table("types");
  if (!types) return;
  duckdb::case_insensitive_set_t seen;
  for (const std::string& column : types->keys()) {
    if (!seen.insert(column).second) types->fail(column, "types names " + column + " twice", "remove one");
    settings.reading.types[column] = types->text(column).value_or("");
    settings.origins["types." + column] = types->origin(column);
  }
}

ReadingOptions read_reading_options(const SettingsTable& table) {
  const auto text = [&](const std::string& key) {
    const std::optional<std::string> value = table.text(key);
    if (value == "") table.fail(key, key + " is empty", "leave it out to have it detected");
    return value.value_or("");
  };
  return {.format = text("format"),
          .hive_partitioning = table.flag("hive_partitioning").value_or(true),
          .read_open_files = table.flag("read_open_files").value_or(false),
          .null_values = table.texts("null_values").value_or(std::vector<std::string>()),
          .date_format = text("date_format"),
          .timestamp_format = text("timestamp_format"),
          .century = table.count("century"),
          .encoding = text("encoding"),
          .records = text("records"),
          .header = table.flag("header"),
          .skip_lines = table.count("skip_lines").value_or(0),
          .skip_after_header = table.count("skip_after_header").value_or(0),
          .skip_footer = table.count("skip_footer"),
          .decimal = text("decimal"),
          .delimiter = text("delimiter"),
          .quote = table.text("quote").value_or("\""),
          .sheet = text("sheet")};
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
  table.allow_only({"path",
                    "format",
                    "pk",
                    "mode",
                    "on_remove",
                    "allow_empty",
                    "hive_partitioning",
                    "types",
                    "null_values",
                    "date_format",
                    "timestamp_format",
                    "century",
                    "records",
                    "delimiter",
                    "quote",
                    "header",
                    "skip_lines",
                    "skip_after_header",
                    "skip_footer",
                    "decimal",
                    "encoding",
                    "sheet",
                    "read_open_files",
                    "checks"});
  FileSettings settings{.name = name, .origins = {{"", sources.origin(name)}}};
  settings.name = canonical_name_at(settings.origin(), name);
  for (const std::string& key : table.keys()) settings.origins[key] = table.origin(key);
  read_location(table, settings);
  read_row_rules(table, settings);
  settings.reading = read_reading_options(table);
  read_types(table, settings);
  settings.check_reading();
  settings.checks = checks_to_json(read_checks(table));
  return settings;
}

}  // namespace lakelet
