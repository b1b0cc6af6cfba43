// Which checks follow from what a source states about its rows.
#pragma once

#include "lakelet/source.h"
#include "query/connection.h"

namespace lakelet {

/// Whether rows of which `fact` is true also pass `check`, whose columns the schema has.
bool implies(Connection& connection, const Schema& schema, const Fact& fact, const CheckRule& check);

}  // namespace lakelet
