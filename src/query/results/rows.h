// What stands behind a Result: its columns, and a way to read its rows.
#pragma once

#include "columnar/arrow/arrow_writer.h"
#include "lakelet/table.h"
#include "query/session.h"

namespace lakelet {

class Result::Rows {
 public:
  Rows(DatabasePtr owner, Fields columns, bool from_query)
      : database(std::move(owner)), fields(std::move(columns)), is_query(from_query) {}
  virtual ~Rows() = default;

  virtual std::unique_ptr<ChunkStream> open() const = 0;
  virtual std::optional<std::uint64_t> affected_rows() const { return std::nullopt; }
  /// The parts that can be read separately. Only a Scan has any.
  virtual std::vector<Split> splits() const { return {}; }

  const DatabasePtr database;
  const Fields fields;
  const bool is_query;
};

/// Wraps buffered rows in a Result. `on_read` is called each time that they are read.
Result make_result(DatabasePtr database, BufferedRows rows, bool is_query = true, std::function<void()> on_read = {});

/// The result of a write that has that many rows, as DuckDB gives it, and the count in such a result.
BufferedRows rows_of_count(ClientContext& context, std::uint64_t count);
std::optional<std::uint64_t> count_in(const BufferedRows& rows);
void append_values(BufferedRows& rows, std::initializer_list<duckdb::Value> values);

std::vector<Column> columns_of(const Fields& fields);
std::vector<Column> columns_of(Session& session, ArrowStream data);

}  // namespace lakelet
