// Parsing, storing and checking plain views and macros, for SQL statements and for projects.
#pragma once

#include "catalog/sql_object.h"
#include "query/session.h"

namespace lakelet {

/// What a SELECT names directly. Throws for a syntax error, or if the text is not one SELECT.
NamedInSql names_in_query(const SqlText& query);

/// These two do not bind.
SqlObject parse_plain_view(const std::string& name, const SqlText& query, std::vector<std::string> column_names = {});
/// The file must hold only CREATE [OR REPLACE] MACRO statements, and define no macro twice.
std::vector<SqlObject> parse_macros(const SqlText& file);
/// `statement` is one CREATE MACRO.
SqlObject parse_macro(const SqlText& statement);

/// Puts the object into the transaction without binding it, and keeps its comments. Returns false if it is there
/// already, written just so. Refuses the name of a relation, and that of a built-in function or type.
bool store_object(Session& session, SqlObject object);
/// Drops the object without looking at its users. Its comments and checks go too.
void drop_object(Session& session, const std::string& key);

/// Binds an object that has been stored, as far as it can be bound, and refuses a cycle or a macro that calls itself.
/// Errors name `origin`, such as "models/stg.sql", and the line.
void check_object(Session& session, const SqlObject& object, const std::string& origin);
/// Like `check_object`, but it does not look for cycles.
void bind_object(Session& session, const SqlObject& object, const std::string& origin);
/// Refuses a cycle that one of `keys` leads into.
void check_no_cycle(const Snapshot& snapshot, const ObjectKeys& keys);

/// The relations in `named` and in the macros that it calls, however deep. It does not look into plain views. For a
/// plain view in a schema, a name that the schema does not hold yet is listed both there and in main.
NameSet relations_named_by(const Snapshot& snapshot, const NamedInSql& named);

/// The comment on a relation or a plain view, or on one of its columns.
std::optional<std::string> comment_on(const Snapshot& snapshot, const std::string& name,
                                      const std::optional<std::string>& column = {});

/// Binds the view. Throws if that fails.
Fields plain_view_columns(Session& session, const SqlObject& view);

}  // namespace lakelet
