// Words the parts of a message about a failed expression, each within a bounded length.
#pragma once

#include "columnar/value_texts.h"
#include "plan/term.h"

namespace lakelet {

using NamedValues = std::vector<std::pair<std::string, duckdb::Value>>;

/// Lists the first few values, as in "id = 31 and name = 'Ann'".
std::string describe_values(ClientContext& context, const NamedValues& values);

/// Returns an error's message without what differs between two evaluations on the same value: the `origin` and the
/// line before it, the excerpt after it, and the name of a cast's column.
std::string bare_message(std::string message, const std::string& origin);

/// Whether two bare messages differ only from the first value on that they quote.
bool are_messages_alike(const std::string& first, const std::string& second);

/// Puts a bare message on one line, so that the sentence can go on.
std::string as_clause(const std::string& message);

/// Says that a cast refuses the value, as in `"two" is not an INTEGER`.
std::string describe_refused_cast(ClientContext& context, const duckdb::Value& value, const LogicalType& type);

}  // namespace lakelet
