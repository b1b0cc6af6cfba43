// CSV, JSON, Excel or Parquet files as a source, or to be loaded into a table.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lakelet {

constexpr std::array<const char*, 4> file_format_names{"csv", "json", "xlsx", "parquet"};

/// How to read files. Whatever is left empty is detected, as docs/files.md describes.
struct ReadingOptions {
  /// One of `file_format_names`. By default, each file's extension decides.
  std::string format{};
  /// SQL types by column name.
  std::map<std::string, std::string> types{};
  /// Whether a folder such as year=2024 gives a column.
  bool hive_partitioning = true;
  /// Whether to read a file that a program still has open for writing.
  bool read_open_files = false;

  /// These options apply to every format but Parquet. Date and timestamp formats are written as for strptime.
  std::vector<std::string> null_values{};
  std::string date_format{};
  std::string timestamp_format{};
  /// The earliest year that a two-digit year can mean. It is read as one of the hundred years from there.
  std::optional<std::uint64_t> century{};
  /// The encoding, such as "windows-1252", of CSV or JSON that is not UTF-8 and has no byte order mark.
  std::string encoding{};
  /// For JSON: the keys that lead to the array of rows in an envelope, as in "data.items".
  std::string records{};

  /// These options apply to CSV and Excel. `header` says whether the first line after `skip_lines` is the header.
  std::optional<bool> header{};
  std::uint64_t skip_lines = 0;
  std::uint64_t skip_after_header = 0;
  std::optional<std::uint64_t> skip_footer{};
  /// The decimal separator: "." or ",".
  std::string decimal{};

  /// The delimiter and the quote of CSV are one character each. An empty `quote` turns quoting off.
  std::string delimiter{};
  std::string quote = "\"";
  /// The name of the Excel sheet to read.
  std::string sheet{};
};

/// A source whose table follows the current contents of a set of files.
struct FileSource {
  /// A file, a folder or a glob.
  std::string path;
  /// Which rows the table holds. "union": those of all files. "upsert": for each key, those of the last file by path.
  /// "latest": those of the last file.
  std::string mode = "union";
  /// Whether the rows of a file that is removed go ("delete") or stay ("keep").
  std::string on_remove = "delete";
  ReadingOptions reading{};
  /// Whether a refresh that finds no file, or a last file without even a header, may delete all the rows.
  bool allow_empty = false;
};

enum class LoadMode : std::uint8_t { append, replace, merge };

struct LoadOptions {
  LoadMode mode = LoadMode::append;
  /// The primary key of a new table, and the columns on which `merge` matches rows. By default, the table's key.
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
  /// Messages about what the reader detected or skipped.
  std::vector<std::string> notices{};
  double seconds = 0;
};

std::string to_string(const LoadReport& report);
std::string to_json(const LoadReport& report);

}  // namespace lakelet
