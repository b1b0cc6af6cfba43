// Finds the parameters of a statement whose values a plan can leave open.
//
// DuckDB binds a parameter as if its value stood in the text, and may then build that value into the plan, as it does
// with a LIMIT or a pattern. So a parameter is open only in the few places where the binder is known not to do that.
#pragma once

#include "query/connection.h"

namespace lakelet {

enum class Openness : std::uint8_t {
  /// The parameter is only ever cast to the column that stores it, so one plan takes any value of any type.
  any_value,
  /// The parameter is compared or computed with, so one plan takes the values of one type, but not NULL.
  one_type,
};

using OpenParameters = duckdb::case_insensitive_map_t<Openness>;

/// Whether it is a query or a write of rows, which are the statements that are run again and again.
bool is_query_or_write(const duckdb::SQLStatement& statement);

/// Whether the operands of the function of that name are open places.
bool is_open_operator(const std::string& name);

/// A parameter that it gives may also stand in a place that is not open. Binding the marked statement shows that.
OpenParameters find_open_parameters(duckdb::SQLStatement& statement, const Parameters& values);

/// One place of an open parameter.
struct Mark {
  std::string parameter;
  Openness openness;
};

/// The marks by their aliases, which are all that the binder keeps of a constant besides its value.
using Marks = std::map<std::string, Mark>;

/// Puts a marked constant in each place of an open parameter. The constant binds as the parameter's values would.
Marks mark_open_parameters(duckdb::SQLStatement& statement, const OpenParameters& open, const Parameters& values);

}  // namespace lakelet
