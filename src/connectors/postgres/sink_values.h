// The type that each column of a view gets on the server, and the text in which COPY sends its values there.
#pragma once

#include "columnar/field.h"
#include "connectors/postgres/server.h"
#include "lakelet/connector.h"

namespace lakelet::postgres {

/// Spells the type as the server's `format_type` does. Throws InvalidInputError if the server has none that would do.
std::string server_type_of(const Field& column);

/// Copies rows, which have those columns, into a table. Throws InvalidInputError for a value that the server would
/// change.
void copy_into(Server& server, ClientContext& context, const std::string& table, const Fields& columns,
               const LazyRows& rows, const Advice& advice);

}  // namespace lakelet::postgres
