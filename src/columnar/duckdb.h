// The headers and names of DuckDB that most files need.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <duckdb.hpp>
#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/table_filter.hpp>

#include "base/json.h"

namespace lakelet {

using duckdb::ClientContext;
using duckdb::ColumnDataCollection;
using duckdb::DataChunk;
using duckdb::DecimalType;
using duckdb::Expression;
using duckdb::ExpressionType;
using duckdb::FlatVector;
using duckdb::hugeint_t;
using duckdb::ListType;
using duckdb::ListVector;
using duckdb::LogicalOperator;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::make_uniq;
using duckdb::PhysicalType;
using duckdb::SelectionVector;
using duckdb::string_t;
using duckdb::StringUtil;
using duckdb::StructType;
using duckdb::StructVector;
using duckdb::Vector;
using Types = duckdb::vector<LogicalType>;
using StructMembers = duckdb::child_list_t<LogicalType>;
using ExpressionPtr = duckdb::unique_ptr<Expression>;

/// The most rows in a DataChunk.
constexpr idx_t chunk_rows = STANDARD_VECTOR_SIZE;

/// The most digits in a DECIMAL.
constexpr std::uint8_t most_decimal_digits = 38;

/// Starts an instance that loads no extension, keeps no secret and reads the files of `file_to_read`.
std::unique_ptr<duckdb::DuckDB> start_offline_duckdb(const char* name, duckdb::DBConfig& config);

/// A DataChunk with buffers of its own.
class OwnedChunk : public DataChunk {
 public:
  explicit OwnedChunk(const Types& types) { Initialize(duckdb::Allocator::DefaultAllocator(), types); }
};

/// A DataChunk that refers to other chunks' columns.
class BorrowedChunk : public DataChunk {
 public:
  explicit BorrowedChunk(idx_t rows) { SetCardinality(rows); }
  /// The first `columns` columns of `chunk`.
  BorrowedChunk(DataChunk& chunk, idx_t columns) : BorrowedChunk(chunk.size()) {
    for (idx_t i = 0; i < columns; ++i) add(chunk.data[i]);
  }
  /// The columns of `chunk` at `positions`, in that order.
  BorrowedChunk(DataChunk& chunk, const std::vector<idx_t>& positions) : BorrowedChunk(chunk.size()) {
    for (const idx_t position : positions) add(chunk.data[position]);
  }

  void add(Vector& column) { data.emplace_back(column); }
};

/// The values of a column of a fixed-width type, in row order.
template <class T>
T* flat_values(Vector& column, idx_t rows) {
  column.Flatten(rows);
  return FlatVector::GetData<T>(column);
}

}  // namespace lakelet
