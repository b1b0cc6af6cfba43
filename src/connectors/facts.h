// Facts and checks: their stored form, their words, and which of them follow from which.
#pragma once

#include "lakelet/source.h"
#include "query/connection.h"

namespace lakelet {

Json checks_to_json(const std::vector<Check>& checks);
std::vector<Fact> checks_from_json(const Json& json);

/// Spells a fact for messages, such as "Range(amount, low=0)".
std::string describe_fact(const Fact& fact);
std::vector<std::string> columns_in(const Fact& fact);

/// Whether rows of which `fact` is true also pass `check`, whose columns the schema has.
bool implies(Connection& connection, const Schema& schema, const Fact& fact, const Fact& check);

}  // namespace lakelet
