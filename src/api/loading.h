// A caller's Arrow data, on its way into a table or a query.
#pragma once

#include "lakelet/options.h"
#include "query/session.h"

namespace lakelet {

void create_table_from(Session& session, const std::string& name, ArrowStream data, TableOptions options);
void append_to(Session& session, const std::string& name, ArrowStream data);
std::string write_part_from(Session& session, const std::string& name, ArrowStream data, const std::string& write_name,
                            TableOptions layout);

/// Reads the whole stream, so that a query can use it several times, and again after a conflict.
BufferedRows buffer_stream(Session& session, ArrowStream data);
PrivateTables buffer_tables(Session& session, std::map<std::string, ArrowStream> tables);

Parameters to_parameters(const std::vector<Parameter>& values);
/// From a stream of one row, if there is one.
Parameters to_parameters(Session& session, ArrowStream row);

}  // namespace lakelet
