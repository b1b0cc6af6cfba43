// Reads the Arrow schema that Arrow's writers keep in a Parquet footer, for the types that Parquet has no name for.
#pragma once

#include "columnar/parquet/parquet_footer.h"

namespace lakelet {

/// What Arrow knew of a leaf of the file's schema.
struct ArrowLeaf {
  /// For a duration, how many of its units make a second.
  std::optional<std::int64_t> units_per_second{};
  /// If it is a pandas period: its frequency, such as "Q-DEC".
  std::optional<std::string> frequency{};
  /// If it is the left end of a pandas interval: the sides on which that is closed.
  std::optional<std::string> closed{};
  /// Whether it is a timestamp in another zone than UTC. Parquet itself keeps only the instant.
  bool has_offsets = false;
};

/// Describes each leaf, in order. Empty if the footer has no Arrow schema. Throws DuckDB's error if that is damaged.
std::vector<ArrowLeaf> read_arrow_leaves(const duckdb_parquet::FileMetaData& metadata);

}  // namespace lakelet
