// How a column's type follows its data: parts that had no value get a type, and structs get new fields.
//
// In the fields of data, a part has no value if its type is SQLNULL or `inference.untyped` lists it. An empty object is
// such a part too, and is a map of SQLNULL or listed JSON.
#pragma once

#include "columnar/field.h"

namespace lakelet {

enum class Growth : std::uint8_t {
  /// Only what earlier data left open: the parts without a value, and the scale of inferred decimals.
  settle,
  /// Also new columns and nested fields.
  extend,
};

/// The column that holds `given`. Each part without a value is listed as such, and an INTEGER stands in for SQLNULL, as
/// in DuckDB. An inferred decimal has all 38 digits.
Field new_column(Field given);

/// `stored` with the type that holds `given` too, as far as `growth` goes. The rest is left to `cast_exactly`.
Field grown_column(Field stored, const Field& given, Growth growth);

/// Its type, with SQLNULL in place of each stand-in.
LogicalType known_type(const Field& stored);

/// Whether that part of any row has a value, where an empty object is none.
bool has_value_at(Vector& column, idx_t rows, const std::string& path);

}  // namespace lakelet
