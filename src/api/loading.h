// Brings a caller's Arrow data into a table or a query.
#pragma once

#include "commands/script.h"
#include "lakelet/options.h"
#include "query/definitions.h"

namespace lakelet {

/// Returns a new table's schema: the one in `options`, or else that of `data`, which may be null.
Schema schema_for(Session& session, const std::string& name, const Fields* data, TableOptions& options);
IfExists if_exists_of(const TableOptions& options);

void create_table_from(Session& session, const std::string& name, ArrowStream data, TableOptions options);
void append_to(Session& session, const std::string& name, ArrowStream data);
std::string write_part_from(Session& session, const std::string& name, ArrowStream data, const std::string& write_name,
                            TableOptions layout);

/// Reads the whole stream, so that a query can use it several times, and again after a conflict.
BufferedRows buffer_stream(Session& session, ArrowStream data);

Parameters to_parameters(const std::vector<Parameter>& values);
BufferedSql buffer_sql(Session& session, const std::string& text, SqlInputs inputs);

}  // namespace lakelet
