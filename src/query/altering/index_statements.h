// CREATE INDEX and DROP INDEX. Each is a change of its table's schema.
#pragma once

#include <duckdb/parser/parsed_data/alter_table_info.hpp>
#include <duckdb/parser/parsed_data/create_index_info.hpp>

#include "query/session.h"

namespace lakelet {

/// A CREATE INDEX in the form of an ALTER, since DuckDB's own operator can only fill DuckDB's own indexes.
struct IndexCreation final : duckdb::AlterTableInfo {
  IndexCreation(duckdb::AlterEntryData table, const duckdb::CreateIndexInfo& create);

  duckdb::unique_ptr<duckdb::AlterInfo> Copy() const override;
  std::string ToString() const override { return statement->ToString(); }

  duckdb::unique_ptr<duckdb::CreateIndexInfo> statement;
};

/// Builds the index. Views that kept one on the same columns let go of theirs.
void create_index(Session& session, const std::string& table, const duckdb::CreateIndexInfo& statement);
void drop_index(Session& session, const QualifiedName& name);

/// Drops the indexes on just `field`. Throws InvalidInputError if one has another column as well.
void drop_indexes_of(Schema& schema, const Field& field, const std::string& table_name);

}  // namespace lakelet
