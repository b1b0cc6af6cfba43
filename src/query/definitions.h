// Creating, renaming and dropping tables and schemas, with the checks that SQL and the API share.
#pragma once

#include "query/session.h"

namespace duckdb {
struct CreateTableInfo;
}

namespace lakelet {

enum class IfExists : std::uint8_t { fail, keep, replace };

[[noreturn]] void throw_name_taken(const Relation& holder);

/// Returns false if the table exists and `if_exists` says to keep it.
bool create_table(Session& session, const std::string& name, Schema schema, IfExists if_exists);
/// Creates the table of a CREATE TABLE statement. A constraint that the lake would not enforce is refused.
bool create_table(Session& session, const std::string& schema_name, const duckdb::CreateTableInfo& statement);

/// Refuses a default that needs a TEMP object. Every write binds the defaults, so no one else could write the table.
void check_defaults(Session& session, const std::string& name, const Schema& schema);

/// These two also take a plain view.
void rename_relation(Session& session, const std::string& name, const std::string& new_name);
void drop_relation(Session& session, const std::string& name, bool cascade);
/// Drops the relation or the object with that key. Without `cascade`, it refuses if anything but its own checks uses
/// it, unless the connection may break views.
void drop_with_users(Session& session, const std::string& key, bool cascade);
void drop_schema(Session& session, const std::string& name, bool cascade);

/// Returns the target for a user's own write. Throws InvalidInputError if the name is that of a view or a source.
WriteTarget user_write_target(Session& session, const std::string& name);

}  // namespace lakelet
