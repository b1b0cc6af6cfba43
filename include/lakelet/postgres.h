// PostgreSQL tables as sources and sinks.
#pragma once

#include "lakelet/sink.h"

namespace lakelet {

struct PostgresSourceOptions {
  /// The columns to read. By default it reads all, and follows those that are added.
  std::optional<std::vector<std::string>> columns{};
  /// SQL types for the columns that are not to get the usual ones, by column.
  std::map<std::string, std::string> types{};
};

/// The source and the sink both have the kind "postgres". `connection` is libpq's, as keywords or as a URI, and their
/// settings have it without any password. `table` is spelled as in SQL. They connect on first use.
///
/// A lake follows such a source by logical replication. Its own `changes` only gives a snapshot.
std::shared_ptr<VersionedSource> postgres_source(const std::string& connection, const std::string& table,
                                                 const PostgresSourceOptions& options = {});
/// With `pk`, the table gets that primary key. Without one, it may hold duplicates and NULLs.
std::shared_ptr<Sink> postgres_sink(const std::string& connection, const std::string& table,
                                    const std::vector<std::string>& pk = {}, const StoredSinkOptions& options = {});

}  // namespace lakelet
