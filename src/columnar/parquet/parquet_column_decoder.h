// Gives a column of another tool's Parquet file its exact type and values, by running the decoders of its leaves.
#pragma once

#include "columnar/parquet/parquet_leaf_decoder.h"

namespace lakelet {

class ColumnDecoder {
 public:
  /// Chooses the decoders, and takes the types off their leaves in `metadata`, so that DuckDB gives what is stored.
  /// `arrow` has one item for each leaf, or is ignored.
  ColumnDecoder(duckdb_parquet::FileMetaData& metadata, std::vector<ArrowLeaf> arrow);

  /// Below, `stored` is a column of the footer that was made from that metadata.
  ParquetColumn describe(const ParquetColumn& stored) const;
  /// Whether it has a leaf for which `test` holds.
  bool any_leaf(const ParquetColumn& stored, const std::function<bool(const LeafDecoder&)>& test) const;
  /// Whether it has timestamps that were in another zone than UTC.
  bool has_offsets(const ParquetColumn& stored) const;
  /// Whether DuckDB by itself gives the same type, and the same values unless one is a misfit.
  bool agrees_with_duckdb(const ParquetColumn& stored) const;

  /// These two pass the calls of a LeafDecoder on to each leaf. The members of structs are matched by name.
  void aim_at(const ParquetColumn& stored, const LogicalType& wanted);
  void widen_for(const ParquetColumn& stored, Vector& values, idx_t rows);

  /// `result` is a new vector of the described type. It may come to share the buffers of `values`.
  std::optional<Misfit> decode(const ParquetColumn& stored, Vector& values, Vector& result, idx_t rows) const;

 private:
  /// Null if it is not a leaf, or DuckDB reads it exactly.
  LeafDecoder* leaf_of(const ParquetColumn& stored) const;
  /// Null unless it is a pandas interval.
  const std::string* closed_sides(const ParquetColumn& stored) const;
  std::optional<Misfit> decode_items(const ParquetColumn& stored, Vector& values, Vector& result, idx_t rows) const;

  /// Both by the number of the leaf.
  std::vector<ArrowLeaf> arrow_;
  std::map<std::size_t, std::unique_ptr<LeafDecoder>> leaves_;
};

}  // namespace lakelet
