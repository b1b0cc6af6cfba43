// Runs the SQL of one call. A statement is one commit, and so is everything from BEGIN to COMMIT.
#pragma once

#include "lakelet/result.h"
#include "query/session.h"

namespace lakelet {

/// SQL with its parameters, and the tables that it can read beside the lake's own.
struct BufferedSql {
  std::string text;
  Parameters parameters;
  PrivateTables tables{};
  /// If set, the SQL runs once for each of these in place of `parameters`, in one commit.
  std::shared_ptr<const std::vector<Parameters>> parameter_rows{};
};

/// Runs and commits the statements, and returns the last one's result. Syntax is checked before anything runs.
/// With `stream`, a last statement that is a query outside a transaction runs only as its rows are read.
Result run_script(Session& session, const BufferedSql& sql, bool stream = false);

struct ScriptOutcome {
  BufferedRows rows;
  bool is_query = false;
  /// The tables that the rows come from.
  NameSet tables_shown{};
  /// Whether the rows only tell how views were refreshed, which may be done another way in a replay.
  bool is_report = false;
};

/// Like `run_script`, but it commits nothing, and refuses BEGIN, COMMIT and ROLLBACK.
ScriptOutcome run_within_transaction(Session& session, const BufferedSql& sql);

}  // namespace lakelet
