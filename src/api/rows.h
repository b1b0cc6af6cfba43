// What stands behind a Result and a Table.
#pragma once

#include "columnar/arrow_writer.h"
#include "lakelet/table.h"
#include "query/session.h"

namespace lakelet {

class Result::Rows {
 public:
  Rows(DatabasePtr owner, Fields columns, bool from_query)
      : database(std::move(owner)), fields(std::move(columns)), is_query(from_query) {}
  virtual ~Rows() = default;

  virtual std::unique_ptr<ChunkStream> open() const = 0;

  const DatabasePtr database;
  const Fields fields;
  const bool is_query;
};

struct Table::State {
  DatabasePtr database;
  SnapshotPtr snapshot;
  const Relation& relation;
};

Result make_result(DatabasePtr database, BufferedRows rows, bool is_query = true);
/// `sql` is run on `snapshot` each time that the rows are read.
Scan make_scan(DatabasePtr database, SnapshotPtr snapshot, Fields fields, std::string sql);
Table make_table(DatabasePtr database, SnapshotPtr snapshot, const std::string& name);

std::vector<Column> columns_of(const Fields& fields);

}  // namespace lakelet
