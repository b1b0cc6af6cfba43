// What a user says about files that are to be read.
#pragma once

#include "columnar/duckdb.h"
#include "lakelet/file_source.h"

namespace lakelet {

/// In the order of `file_format_names`.
enum class FileFormat : std::uint8_t { csv, json, xlsx, parquet };

std::optional<FileFormat> parse_file_format(const std::string& word);

/// Which rows count: those of all files, for each key that of the last file by name, or only the last file's.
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
  /// The name of the source, or of the table that is loaded.
  std::string name;
  /// A file, a folder or a glob.
  std::string path{};
  std::vector<std::string> pk{};
  /// "upsert" needs `pk`.
  FileMode mode = FileMode::all;
  /// Whether a removed file's rows stay.
  bool keep_removed = false;
  ReadingOptions reading{};

  /// The source's checks, as `checks_to_json` gives them. `to_json` leaves them out, since they change no row.
  Json checks = Json::array();
  /// Whether a pull that finds no file with a header may delete all the rows. `to_json` leaves this out too.
  bool allow_empty = false;

  /// These two only shape messages, and are not stored. `origins` tells where each setting was written, such as
  /// "lakelet.toml, line 4", and under "" where the source itself was.
  SettingsPlace place = SettingsPlace::project;
  std::map<std::string, std::string> origins{};

  /// Where a setting was written, for the start of an error.
  std::string origin(const std::string& setting = "") const;
  /// The source's section in lakelet.toml, such as "[sources.orders]".
  std::string section() const;
  /// Words a hint, such as `set header = false or skip_lines in [sources.orders]`, or `pass --header false`.
  std::string advice(const std::vector<SettingAdvice>& choices) const;
  std::string type_advice(const std::string& column, const std::string& type) const;

  /// Throws InvalidInputError if a reading option has an invalid value.
  void check_reading() const;

  Json to_json() const;
  static FileSettings from_json(const std::string& name, const Json& json);
};

}  // namespace lakelet
