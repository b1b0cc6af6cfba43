// The one reader of the Parquet files that other tools wrote. It gives each value exactly, or refuses it.
// DuckDB's reader alone would turn wide decimals into doubles, cut nanoseconds and check no CRC.
#pragma once

#include "columnar/parquet/parquet_footer.h"
#include "store/object_store.h"

namespace lakelet {

class CheckedPages;
class ColumnDecoder;
class ParquetScan;
struct RangeIndex;

struct ParquetInputOptions {
  /// The file's name in error messages.
  std::string name;
  /// Whether the file belongs to a table format such as Delta. If so, that format alone says what the columns mean, and
  /// damage is a CorruptDataError. Otherwise the metadata of Arrow and pandas counts, and damage is an
  /// InvalidInputError.
  bool is_in_table = false;
  /// The hint of the InvalidInputError that is thrown for a value which its type cannot hold.
  std::string misfit_hint = "fix the value, or round it where the file is written";
};

/// Not thread-safe. Throws UnsupportedError for a codec or an encoding that cannot be read.
class ParquetInput {
 public:
  ParquetInput(ClientContext& context, std::shared_ptr<const ObjectReader> file, ParquetInputOptions options);
  ParquetInput(const ParquetInput&) = delete;
  ParquetInput& operator=(const ParquetInput&) = delete;
  ~ParquetInput();

  const std::string& name() const { return options_.name; }
  std::uint64_t rows() const { return footer_->rows(); }
  const std::vector<ParquetColumn>& columns() const { return columns_; }
  /// The names and types of `columns()`.
  Fields fields() const;

  // No one type holds all that INT96, a wide decimal or a time in nanoseconds can. Such a column starts with the usual
  // one, and these two calls may change that before the rows are read.

  /// Reads just such columns, and gives each the type that its values need.
  void fit_types_to_values();
  /// Gives each such column the type of its namesake in `fields`, or one that casts to that exactly, if it can.
  void fit_types_to(const Fields& fields);

  /// Whether a ParquetScan of the file as it is gives the same columns and values, once `check` has passed. That scan
  /// numbers the columns as the file does, which `stored_position` tells.
  bool agrees_with_duckdb() const;
  idx_t stored_position(idx_t column) const { return positions_.at(column); }
  std::size_t stored_column_count() const { return footer_->columns.size(); }
  /// Makes the checks that reading all rows would make and a ParquetScan would not.
  void check();

  /// Starts a scan of all columns.
  void start();
  /// Starts a scan of these columns. It skips a row group if `wanted` is false for its first and last row's position.
  void start(std::vector<idx_t> columns, std::function<bool(std::uint64_t, std::uint64_t)> wanted = {});
  /// Gives the next rows: the columns, and then each row's position in the file as a BIGINT. The chunk is never empty,
  /// and is valid until the next call. Null at the end.
  DataChunk* next();

 private:
  [[noreturn]] void throw_unreadable(const std::string& problem) const;
  void with_file_errors(const std::function<void()>& work, const std::function<std::string()>& place = {}) const;
  void open();
  const ParquetColumn& stored_column(idx_t column) const { return footer_->columns[positions_[column]]; }
  void describe_columns();
  std::vector<idx_t> columns_with(const std::function<bool(const ParquetColumn&)>& test) const;
  void check_chunks(std::size_t row_group, idx_t column) const;
  DataChunk* next_stored();
  std::string find_failing_column() const;

  ClientContext& context_;
  std::unique_ptr<CheckedPages> file_;
  ParquetInputOptions options_;
  bool is_repaired_ = false;
  std::unique_ptr<ColumnDecoder> decoder_;
  std::optional<ParquetFooter> footer_;
  std::vector<ParquetColumn> columns_;
  /// Where each of `columns_` is in the footer. It lacks the last one if that is `range_`.
  std::vector<idx_t> positions_;
  std::unique_ptr<RangeIndex> range_;

  /// The columns and the row groups that `start` asked for.
  std::vector<idx_t> selected_;
  std::function<bool(std::uint64_t, std::uint64_t)> wanted_;
  std::unique_ptr<ParquetScan> scan_;
  std::size_t next_row_group_ = 0;
  DataChunk rows_;
};

}  // namespace lakelet
