// Gives a column of another tool's Parquet file its exact type and values, by running the decoders of its leaves.
#pragma once

#include "columnar/parquet/parquet_leaf_decoder.h"

namespace lakelet {

class ColumnDecoder {
 public:
  /// Chooses the decoders, and takes the types off their leaves in `metadata`, so that DuckDB gives the raw values.
  /// `arrow` is ignored unless it has one item for each leaf.
  ColumnDecoder(duckdb_parquet::FileMetaData& metadata, std::vector<ArrowLeaf> arrow);

  /// Gives the column with its decoded type. Here and below, `stored` is a column of the footer made from `metadata`.
  ParquetColumn describe(const ParquetColumn& stored) const;
  /// Whether the column has a leaf whose decoder passes `test`.
  bool any_leaf(const ParquetColumn& stored, const std::function<bool(const LeafDecoder&)>& test) const;
  /// Whether the column has timestamps that were in another zone than UTC.
  bool has_offsets(const ParquetColumn& stored) const;
  /// Whether DuckDB by itself gives the same type, and the same values unless one is a misfit.
  bool agrees_with_duckdb(const ParquetColumn& stored) const;

  /// These two pass the calls of a LeafDecoder on to each leaf. The members of structs are matched by name.
  void set_target_type(const ParquetColumn& stored, const LogicalType& wanted);
  void widen_for(const ParquetColumn& stored, Vector& values, idx_t rows);

  /// Decodes `values` into `result`, a new vector of the described type, which may come to share their buffers.
  std::optional<Misfit> decode(const ParquetColumn& stored, Vector& values, Vector& result, idx_t rows) const;

 private:
  /// The column's decoder. Null if the column is not a leaf, or if DuckDB reads it exactly.
  LeafDecoder* leaf_of(const ParquetColumn& stored) const;
  /// The sides on which a pandas interval is closed. Null for any other column.
  const std::string* closed_sides(const ParquetColumn& stored) const;

  /// What Arrow knew of each leaf, and the decoders of the leaves that need one. Both are indexed by the leaf's number.
  std::vector<ArrowLeaf> arrow_;
  std::map<std::size_t, std::unique_ptr<LeafDecoder>> leaves_;
};

}  // namespace lakelet
