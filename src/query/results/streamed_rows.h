// The rows of a query that runs only as they are read, and so needs bounded memory however many there are.
#pragma once

#include "query/results/rows.h"

namespace lakelet {

/// Whether the text is one query, and nothing else. It is false for text that does not parse.
bool is_one_query(const std::string& text);

struct StreamedQuery {
  SqlText sql;
  Parameters parameters{};
  PrivateTables tables{};
};

/// Starts the query in a session of its own, on the snapshot and at the time of `caller`, whose transaction must have
/// written nothing. It adds the names of the tables that the query reads to `read`, unless that is null.
Result stream_query(Session& caller, StreamedQuery query, NameSet* read = nullptr);

}  // namespace lakelet
