// Creating, renaming and dropping tables and schemas, with the checks that SQL and the API share.
#pragma once

#include "query/session.h"

namespace duckdb {
struct CreateTableInfo;
}

namespace lakelet {

enum class IfExists : std::uint8_t { fail, keep, replace };

[[noreturn]] void throw_name_taken(const Relation& holder);

/// False if it kept the one that was there.
bool create_table(Session& session, const std::string& name, Schema schema, IfExists if_exists);
/// The same from a CREATE TABLE statement. A constraint that the lake would not enforce is refused.
bool create_table(Session& session, const std::string& schema_name, const duckdb::CreateTableInfo& statement);

/// Every write binds the defaults, so one that needs a TEMP object would leave the table unwritable to all others.
void check_defaults(Session& session, const std::string& name, const Schema& schema);

void rename_relation(Session& session, const std::string& name, const std::string& new_name);
void drop_relation(Session& session, const std::string& name, bool cascade);
void drop_schema(Session& session, const std::string& name, bool cascade);

/// For a user's own write, which a view or a source refuses.
WriteTarget user_write_target(Session& session, const std::string& name);

}  // namespace lakelet
