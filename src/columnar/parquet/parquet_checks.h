// Finds what is wrong with a column of another tool's Parquet file, where DuckDB would not notice or not say.
#pragma once

#include <parquet_types.h>

#include "columnar/parquet/parquet_leaf_decoder.h"
#include "store/object_store.h"

namespace lakelet {

/// Names a feature of the chunk that DuckDB cannot decode, if it has one, in words that complete "column x ...".
std::optional<std::string> find_unsupported(const duckdb_parquet::ColumnChunk& chunk);

/// A file whose pages are checked before they are decoded. It keeps the first headers that a check read until the
/// decoders ask for them, so a file without CRCs costs no more requests. Not thread-safe.
class CheckedPages final : public ObjectReader {
 public:
  explicit CheckedPages(std::shared_ptr<const ObjectReader> file) : file_(std::move(file)) {}

  /// Checks the pages that have a CRC. Describes the first damage, if any, in words that complete "column x ...".
  std::optional<std::string> find_damage(const duckdb_parquet::ColumnMetaData& chunk);

  std::uint64_t size_bytes() const override { return file_->size_bytes(); }
  void read(std::uint64_t offset, std::size_t size_bytes, char* out) const override;

 private:
  std::optional<std::size_t> read_header(std::uint64_t offset, bool is_kept, duckdb_parquet::PageHeader& header);

  std::shared_ptr<const ObjectReader> file_;
  /// The page headers that were kept for the decoders, by their offset in the file.
  mutable std::map<std::uint64_t, Bytes> headers_;
};

/// Whether a column of that type may store a number that stands for none of its values.
bool can_be_out_of_range(const LogicalType& type);
/// Finds an invalid value at any depth: a time outside the day, or the least integer, which some writers store for NaT.
std::optional<Misfit> find_out_of_range(Vector& column, idx_t rows);

}  // namespace lakelet
