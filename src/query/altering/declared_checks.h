// The CHECK constraints that CREATE TABLE declares, and what becomes of them when a column is renamed or dropped.
#pragma once

#include "query/connection.h"

namespace duckdb {
struct CreateTableInfo;
}

namespace lakelet {

/// Gives the statement's checks, for the table `name` with that schema. Throws UnsupportedError for one that would not
/// mean the same to every writer.
std::vector<CheckConstraint> declared_checks(Connection& connection, const std::string& name, const Schema& schema,
                                             const duckdb::CreateTableInfo& statement);

/// Has the checks call `field` by its new name.
void rename_in_checks(Schema& schema, const Field& field, const std::string& new_name);

/// Drops the checks that read only `field`. Throws InvalidInputError if one reads another column as well.
void drop_checks_of(Schema& schema, const Field& field, const std::string& table_name);

}  // namespace lakelet
