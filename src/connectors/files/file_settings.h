// What a user says about a file source.
#pragma once

#include <map>
#include <optional>

#include "columnar/duckdb.h"

namespace lakelet {

enum class FileFormat : std::uint8_t { csv, json, parquet };

/// Reads "csv", "json" or "parquet".
std::optional<FileFormat> parse_file_format(const std::string& word);

/// Which files count: all of them, for each key the last one by name that has it, or only the last one.
enum class FileMode : std::uint8_t { all, upsert, latest };

/// Reads "union", "upsert" or "latest".
std::optional<FileMode> parse_file_mode(const std::string& word);

struct FileSettings {
  /// The source's.
  std::string name;
  /// A file, a folder or a glob.
  std::string path{};
  /// By default, each file's extension decides.
  std::optional<FileFormat> format{};
  std::vector<std::string> pk{};
  /// "upsert" needs `pk`.
  FileMode mode = FileMode::all;
  /// Whether a removed file's rows stay.
  bool keep_removed = false;
  /// Whether a folder such as year=2024 gives a column.
  bool hive_partitioning = true;
  /// SQL types by column name.
  std::map<std::string, std::string> types{};

  /// For CSV and JSON. The formats are strptime's; empty for none.
  std::vector<std::string> null_values{};
  std::string date_format{};
  std::string timestamp_format{};

  /// For CSV. Each is one character; an empty delimiter is detected, and an empty quote is none.
  std::string delimiter{};
  std::string quote = "\"";
  /// If it is not set there must be a header, and it must look like one.
  std::optional<bool> header{};
  std::uint64_t skip_lines = 0;

  /// As `checks_to_json` gives them. They are not among the options, since they change no row.
  Json checks = Json::array();

  /// Where each setting was written, such as "lakelet.toml, line 4"; under "", the source itself. Not stored.
  std::map<std::string, std::string> origins{};

  /// The place to blame for a setting.
  std::string origin(const std::string& setting = "") const;
  /// "[sources.orders]", for hints.
  std::string section() const;
  /// Such as `set types = { zip = "VARCHAR" } in [sources.orders]`, for hints.
  std::string type_advice(const std::string& column, const std::string& type) const;

  Json to_json() const;
  static FileSettings from_json(const std::string& name, const Json& json);
};

}  // namespace lakelet
