// CSV, JSON, Excel or Parquet files as a source, or to be loaded into a table.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lakelet {

/// What a file does not say about itself. Whatever is left empty is detected; docs/files.md tells how.
struct ReadingOptions {
  /// "csv", "json", "xlsx" or "parquet". By default, each file's extension decides.
  std::string format{};
  /// SQL types by column name.
  std::map<std::string, std::string> types{};
  /// Whether a folder such as year=2024 gives a column.
  bool hive_partitioning = true;
  /// Whether to read a file that a program still has open for writing.
  bool read_open_files = false;

  /// For all but Parquet. The formats are strptime's.
  std::vector<std::string> null_values{};
  std::string date_format{};
  std::string timestamp_format{};
  /// The first year of the hundred in which two-digit years lie.
  std::optional<std::uint64_t> century{};
  /// For CSV and JSON that is not UTF-8 and has no byte order mark, such as "windows-1252".
  std::string encoding{};
  /// For JSON: the keys that lead to the array of rows in an envelope, as in "data.items".
  std::string records{};

  /// For CSV and Excel. With `header`, the first line after `skip_lines` is or is not the header, whatever it holds.
  std::optional<bool> header{};
  std::uint64_t skip_lines = 0;
  std::uint64_t skip_after_header = 0;
  std::optional<std::uint64_t> skip_footer{};
  /// "." or ",".
  std::string decimal{};

  /// For CSV. Each is one character; an empty quote is none.
  std::string delimiter{};
  std::string quote = "\"";
  /// For Excel: its name.
  std::string sheet{};
};

/// Its table holds the rows of its files as they are now.
struct FileSource {
  /// A file, a folder or a glob.
  std::string path;
  /// "union": the rows of all files. "upsert": for each key, those of the last file by path. "latest": the last file's.
  std::string mode = "union";
  /// Whether the rows of a file that is removed go ("delete") or stay ("keep").
  std::string on_remove = "delete";
  ReadingOptions reading{};
  /// Whether a pull that finds no file, or a newest dump without even a header, may delete all the rows.
  bool allow_empty = false;
};

enum class LoadMode : std::uint8_t { append, replace, merge };

struct LoadOptions {
  LoadMode mode = LoadMode::append;
  /// The key of a new table, and what `merge` pairs rows on. By default, the table's.
  std::vector<std::string> pk{};
  ReadingOptions reading{};
};

struct LoadReport {
  std::string table;
  /// The lake's version afterwards.
  std::uint64_t version = 0;
  bool created = false;
  std::uint64_t inserted = 0;
  std::uint64_t updated = 0;
  std::uint64_t deleted = 0;
  std::vector<std::string> files{};
  /// What was detected and skipped.
  std::vector<std::string> notices{};
  double seconds = 0;
};

std::string to_string(const LoadReport& report);
std::string to_json(const LoadReport& report);

}  // namespace lakelet
