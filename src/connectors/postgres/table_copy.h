// Streams a table's rows out of the server, in bounded memory.
#pragma once

#include "columnar/row_source.h"
#include "connectors/postgres/table_shape.h"
#include "connectors/postgres/text_values.h"

namespace lakelet::postgres {

/// Begins a transaction that sees one state of the whole database: the exported one of that name, or else the latest.
void begin_snapshot(Server& server, const std::string& exported = "");

/// Keeps the table from being altered or truncated until the transaction ends. Neither of those respects a snapshot, so
/// the caller must then make sure that its shape is still that of the snapshot.
void lock_for_copy(Server& server, const TableShape& shape);

/// The connection can do nothing else until the last row has been read.
class TableCopy final : public RowSource {
 public:
  TableCopy(std::shared_ptr<Server> server, const TableShape& shape);

  const Fields& fields() const override { return fields_; }
  DataChunk* next() override;

 private:
  void add_line(ByteView line);

  std::shared_ptr<Server> server_;
  Fields fields_;
  TextRows rows_;
  std::string unescaped_;
};

}  // namespace lakelet::postgres
