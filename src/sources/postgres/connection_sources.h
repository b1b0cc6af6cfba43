// Finds the sources of one PostgreSQL connection. They share a slot, and are always pulled together.
#pragma once

#include "connectors/postgres/source.h"
#include "sources/sources.h"

namespace lakelet {

/// The connection of a PostgreSQL source, without secrets. Empty for any other source, and for null.
std::optional<std::string> postgres_connection_of(const Source* source);

/// Gives all the sources that have that connection.
DeclaredSources sources_of_connection(const Snapshot& snapshot, const std::string& connection,
                                      const DeclaredSources& declared = {});
/// Gives the source of that name with all that share its connection. Gives none unless it is a PostgreSQL source.
DeclaredSources sources_pulled_with(const Snapshot& snapshot, const std::string& name, const DeclaredSources& declared);

/// Lets the lake use the address's password, if it has one, until it is closed.
void note_postgres_secrets(Database& database, const postgres::ServerAddress& address);
/// Does that for a connector. Returns false unless it is a PostgreSQL source.
bool adopt_postgres_source(Database& database, const VersionedSource& connector);
/// Makes the connector of a PostgreSQL source from its settings, and so without a password.
std::shared_ptr<postgres::PostgresSource> remembered_postgres_source(const Source& source);
/// The address of that connection, with the password if the user has given one to any of its sources since the lake
/// was opened.
postgres::ServerAddress address_with_secrets(Database& database, const std::string& connection);

/// What a lake notes beside the position of a PostgreSQL source.
struct ReadingNote {
  static ReadingNote of(const OutsidePosition& position);
  std::string to_json() const;

  postgres::ObjectId table = 0;
  /// The slot, the address of the lake that has it, and the table's mark in the publication. All are empty if the rows
  /// are from a snapshot that no stream meets.
  std::string slot{};
  std::string lake{};
  std::string published{};
  /// The table's `shape_marks`.
  Json shape{};
};

}  // namespace lakelet
