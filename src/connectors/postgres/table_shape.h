// What the server's catalog says of a source's table: its columns, its key, and the partitions that hold its rows.
#pragma once

#include "columnar/field.h"
#include "connectors/postgres/server_types.h"
#include "lakelet/postgres.h"

namespace lakelet::postgres {

/// A table as a source names it.
struct WantedTable {
  std::string name;
  PostgresSourceOptions options{};
};

struct ServerColumn {
  std::string name;
  /// Its place in the table. That of a dropped column is never used again.
  int number = 0;
  ObjectId type = 0;
  /// The transaction that last altered it.
  std::string altered_by{};
  /// Whether it was added with a default, which the rows of that time have although none was written.
  bool fills_old_rows = false;
};

/// A table that holds rows: the table itself, or one of its partitions.
struct ServerLeaf {
  /// The transactions that attached it and the partitions above it.
  std::string attached_by{};
  /// Its file, which a TRUNCATE or a rewrite replaces.
  ObjectId file = 0;
  /// Whether it is a partition that has no pages, and so no rows.
  bool is_empty = false;
};

struct TableShape {
  /// Tells the table from all others, on any server.
  std::string table_id;
  ObjectId id = 0;
  /// Its full name and its owner's, quoted as need be.
  std::string name;
  std::string owner;
  bool is_partitioned = false;

  /// The columns that are read, as the server has them and as a lake does.
  std::vector<ServerColumn> columns{};
  Fields fields{};
  /// How many columns it has ever had.
  int width = 0;
  /// Whether the source lists its columns, and so follows no new one.
  bool is_narrowed = false;
  bool reads_generated = false;
  /// The generated columns that are left out, since the server does not log them.
  std::vector<std::string> unlogged_columns{};
  std::set<std::string> type_marks{};

  bool has_primary_key = false;
  std::vector<std::string> key{};
  /// The constraint or index that enforces the key.
  ObjectId key_id = 0;
  /// Whether the key is unique after each row of a statement, so that the log can be followed by key. If not, the log
  /// has the old values of whole rows.
  bool is_followed_by_key = false;
  /// The command that would let the log tell which row was changed. Empty if it can tell already.
  std::string identity_remedy{};
  std::map<ObjectId, ServerLeaf> leaves{};
};

/// Whether to learn which partitions are empty, which waits for whoever is altering one.
enum class LeafSizes : std::uint8_t { read, skip };

/// Describes the tables as the connection's transaction sees them. Throws NotFoundError for one that does not exist,
/// and InvalidInputError for one that cannot be read. `context` parses the types that the user has given.
std::vector<TableShape> read_shapes(Server& server, ClientContext& context, const std::vector<WantedTable>& tables,
                                    LeafSizes sizes = LeafSizes::read);

/// Throws InvalidInputError unless the log tells which row of the table an update or a delete means.
void check_replica_identity(const TableShape& shape);

}  // namespace lakelet::postgres
