// Runs the SQL of one call. A statement is one commit, and so is everything from BEGIN to COMMIT.
#pragma once

#include "lakelet/result.h"
#include "query/session.h"

namespace lakelet {

/// Runs and commits the statements, and returns the last one's result. Syntax is checked before anything runs.
Result run_script(Session& session, const std::string& text, const Parameters& parameters);

struct ScriptOutcome {
  BufferedRows rows;
  bool is_query = false;
  /// The tables that the rows come from.
  NameSet tables_shown;
};

/// Like `run_script`, but it commits nothing, and refuses BEGIN, COMMIT and ROLLBACK.
ScriptOutcome run_within_transaction(Session& session, const std::string& text, const Parameters& parameters);

}  // namespace lakelet
