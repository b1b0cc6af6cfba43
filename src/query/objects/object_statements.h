// CREATE VIEW, CREATE MACRO, CREATE TYPE and COMMENT ON.
#pragma once

#include "query/session.h"

namespace duckdb {
struct AlterInfo;
struct CreateInfo;
struct CreateTypeInfo;
}  // namespace duckdb

namespace lakelet {

/// Whether the statement creates a plain view or a macro in the lake. Those keep their text, which DuckDB would not
/// pass on, so `create_from_text` runs them in its place.
bool keeps_its_text(const duckdb::CreateInfo& statement);
void create_from_text(Session& session, const duckdb::CreateInfo& statement, const SqlText& sql);

/// DuckDB has already worked out what the type stands for.
void create_type(Session& session, const std::string& schema, const duckdb::CreateTypeInfo& statement);

/// Runs COMMENT ON the named thing, or on one of its columns.
void run_comment(Session& session, const std::string& name, const duckdb::AlterInfo& statement);

}  // namespace lakelet
