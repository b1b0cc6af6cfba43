// Gives a file source's table the columns that its files now have, without making a new table.
#pragma once

#include "formats/type_choice.h"
#include "query/session.h"

namespace lakelet {

struct SourceAlteration {
  /// The fields that are NULL in every stored row, whatever the files hold: the new ones, and those that got their
  /// first type.
  FieldIds unfilled{};
  /// Whether a column has another type. A cast need not give what the file's text does, as 12.0 shows once it is text.
  bool has_retyped = false;
};

/// Alters the table to the `wanted` columns, which pair with its own by name. `undecided` describes the table as it is.
/// Returns nothing, and changes nothing, if only a new table will do: the key has other columns or other bytes, no
/// column stays, or a stored value does not fit its new type.
std::optional<SourceAlteration> alter_source(Session& session, const std::string& name, const Schema& wanted,
                                             const ColumnPaths& undecided);

}  // namespace lakelet
