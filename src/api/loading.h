// Brings a caller's Arrow data into a table or a query.
#pragma once

#include "commands/script.h"
#include "lakelet/options.h"
#include "query/session.h"

namespace lakelet {

void create_table_from(Session& session, const std::string& name, ArrowStream data, TableOptions options);
void append_to(Session& session, const std::string& name, ArrowStream data);
std::string write_part_from(Session& session, const std::string& name, ArrowStream data, const std::string& write_name,
                            TableOptions layout);

/// Reads the whole stream, so that a query can use it several times, and again after a conflict.
BufferedRows buffer_stream(Session& session, ArrowStream data);

/// SQL with its parameters, and the tables that it can read beside the lake's own.
struct BufferedSql {
  std::string text;
  Parameters parameters;
  PrivateTables tables{};
};

Parameters to_parameters(const std::vector<Parameter>& values);
BufferedSql buffer_sql(Session& session, const std::string& text, SqlInputs inputs);
/// Runs the SQL in the session's open transaction.
ScriptOutcome run_uncommitted(Session& session, const BufferedSql& sql);

}  // namespace lakelet
