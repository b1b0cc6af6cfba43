// What a user says about files that are to be read.
#pragma once

#include "columnar/duckdb.h"
#include "lakelet/file_source.h"

namespace lakelet {

enum class FileFormat : std::uint8_t { csv, json, xlsx, parquet };

/// Reads "csv", "json", "xlsx" or "parquet".
std::optional<FileFormat> parse_file_format(const std::string& word);

/// Which files count: all of them, for each key the last one by name that has it, or only the last one.
enum class FileMode : std::uint8_t { all, upsert, latest };

/// Reads "union", "upsert" or "latest".
std::optional<FileMode> parse_file_mode(const std::string& word);

/// Where settings are given, and so how a hint spells them.
enum class SettingsPlace : std::uint8_t { project, call, command };

/// A setting that would resolve an error. Its value is written as in TOML, and may be left out.
struct SettingAdvice {
  std::string name;
  std::string value{};
};

struct FileSettings {
  /// The source's, or the table's.
  std::string name;
  /// A file, a folder or a glob.
  std::string path{};
  std::vector<std::string> pk{};
  /// "upsert" needs `pk`.
  FileMode mode = FileMode::all;
  /// Whether a removed file's rows stay.
  bool keep_removed = false;
  ReadingOptions reading{};

  /// As `checks_to_json` gives them. They are not among the options, since they change no row.
  Json checks = Json::array();
  /// Whether a pull that finds no file with a header may delete all the rows. It is no option either.
  bool allow_empty = false;

  /// Neither is stored. `origins` tells where each setting was written, such as "lakelet.toml, line 4"; under "", the
  /// source itself.
  SettingsPlace place = SettingsPlace::project;
  std::map<std::string, std::string> origins{};

  /// The place to blame for a setting.
  std::string origin(const std::string& setting = "") const;
  /// "[sources.orders]".
  std::string section() const;
  /// For hints, such as `set header = false or skip_lines in [sources.orders]`, or `pass --header false`.
  std::string advice(const std::vector<SettingAdvice>& choices) const;
  std::string type_advice(const std::string& column, const std::string& type) const;

  /// InvalidInputError for a reading option that cannot be.
  void check_reading() const;

  Json to_json() const;
  static FileSettings from_json(const std::string& name, const Json& json);
};

}  // namespace lakelet
