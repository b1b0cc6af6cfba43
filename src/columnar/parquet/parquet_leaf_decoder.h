// Decodes the leaves of a Parquet schema whose values DuckDB would cut, garble or leave without their unit. DuckDB is
// told that such a leaf holds plain integers or bytes, and these give them their type.
#pragma once

#include "columnar/nested_vectors.h"
#include "columnar/parquet/parquet_arrow_schema.h"

namespace lakelet {

/// A value that its type cannot hold.
struct Misfit {
  idx_t row = 0;
  std::string value;
  LogicalType type;

  /// Given a misfit in a part of `nested`, gives it with the number of the row of `nested` that holds it.
  Misfit within(Vector& nested, idx_t rows) const {
    idx_t outer = 0;
    while (outer + 1 < rows && row - range_in_parts(nested, outer).offset >= range_in_parts(nested, outer).length)
      ++outer;
    return {outer, value, type};
  }
};

class LeafDecoder {
 public:
  virtual ~LeafDecoder() = default;

  const LogicalType& type() const { return type_; }
  /// Whether DuckDB by itself gives this type too, and the same values unless one is a misfit.
  virtual bool agrees_with_duckdb() const { return false; }

  /// Takes the type that the caller is going to cast the values to, if it can give that exactly.
  virtual void set_target_type(const LogicalType& wanted) = 0;
  /// Whether `widen_for` can ever change the type.
  virtual bool can_widen() const = 0;
  /// Changes the type, if it has to and can, to hold these values too. `stored` is flat.
  virtual void widen_for(Vector& stored, idx_t rows) = 0;

  /// Sets the rows of `result` that are not NULL in `stored`, up to the first misfit. Both are flat.
  virtual std::optional<Misfit> decode(Vector& stored, Vector& result, idx_t rows) const = 0;

 protected:
  explicit LeafDecoder(LogicalType type) : type_(std::move(type)) {}

  LogicalType type_;
};

/// Makes the decoder of a decimal of more than 38 digits. Gives null for any other leaf.
std::unique_ptr<LeafDecoder> make_decimal_decoder(const duckdb_parquet::SchemaElement& leaf);

/// Makes the decoder of INT96, a duration, a pandas period, or a time or timestamp that DuckDB converts to another
/// unit. Gives null for any other leaf. Throws UnsupportedError for a period of an unknown frequency.
std::unique_ptr<LeafDecoder> make_time_decoder(const duckdb_parquet::SchemaElement& leaf, const ArrowLeaf& arrow);

}  // namespace lakelet
