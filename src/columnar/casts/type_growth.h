// How a column's type follows its data: parts that had no value get a type, and structs get new fields.
//
// In the fields of data, a part has no value if its type is SQLNULL or `inference.untyped` lists it. An empty object is
// such a part too, and is a map of SQLNULL or listed JSON.
#pragma once

#include "columnar/field.h"

namespace lakelet {

enum class Growth : std::uint8_t {
  /// Changes only what earlier data left open: the parts without a value, and the scale of inferred decimals.
  settle,
  /// Also adds new columns and nested fields.
  extend,
};

/// Returns a new column that holds `given`. Each part without a value is listed as such, and an INTEGER stands in for
/// SQLNULL, as in DuckDB. An inferred decimal has all 38 digits.
Field new_column(Field given);

/// Returns `stored` with a type that holds `given` too, as far as `growth` allows. `cast_exactly` decides the rest.
Field grown_column(Field stored, const Field& given, Growth growth);

/// Returns the column's type, with SQLNULL for each part that has had no value and so has only a stand-in type.
LogicalType known_type(const Field& stored);

/// Whether any row has a value in the part at `path`, as `Inference` spells it. An empty object is no value.
bool has_value_at(Vector& column, idx_t rows, const std::string& path);

}  // namespace lakelet
