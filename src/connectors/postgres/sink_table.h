// A sink's table on the server, and its contract, which is a row of the table `lakelet_sinks` in the same schema.
#pragma once

#include "columnar/field.h"
#include "connectors/postgres/server.h"
#include "lakelet/sink.h"

namespace lakelet::postgres {

/// The hash by which a table without a key has its rows indexed. `prefix` stands before each column.
std::string row_hash(const std::vector<std::string>& columns, const std::string& prefix = "");

class SinkTable {
 public:
  /// Looks the table up. It need not exist.
  SinkTable(Server& server, const std::string& name);

  /// Its full name, quoted.
  std::string name() const { return name_.quoted(); }
  bool exists() const { return exists_; }
  /// Empty unless a sink has written this very table.
  const std::optional<Contract>& contract() const { return contract_; }
  const std::vector<std::string>& key() const { return key_; }
  /// The command that makes the table one that no sink has written.
  std::string command_to_disown() const;
  Advice advice() const;

  /// Leaves an empty table with just those columns. One that exists keeps its grants, its indexes and its readers.
  void clear(const Fields& columns, const std::vector<std::string>& key);
  /// Gives the table its key, or else its index of rows. That is quicker once the rows are in.
  void index(const Fields& columns, const std::vector<std::string>& key);
  void store(const Contract& contract);

 private:
  std::string contracts_table() const { return quote_name(name_.schema) + ".lakelet_sinks"; }
  void create(const Fields& columns);
  void alter(const Fields& columns, const std::vector<std::string>& key);

  Server& server_;
  ServerTableName name_;
  bool exists_ = false;
  bool has_contracts_table_ = false;
  std::optional<Contract> contract_;
  /// The type of each column.
  std::map<std::string, std::string> types_;
  /// The columns that are NOT NULL.
  std::vector<std::string> required_;
  std::vector<std::string> key_;
  std::string key_constraint_;
  std::string row_index_;
};

}  // namespace lakelet::postgres
