// The rows that a query or a scan gives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lakelet/arrow.h"
#include "lakelet/options.h"

namespace lakelet {

enum class ArrowTypes : std::uint8_t {
  /// The types that Arrow libraries compute with, as DuckDB gives them: HUGEINT is decimal128(38, 0), UUID a string.
  /// TIMETZ, which has no such type that holds its offset, is a string.
  plain,
  /// Extension types wherever those are needed to bring the DuckDB type back.
  exact,
};

enum class TextStyle : std::uint8_t {
  /// As a cast to VARCHAR spells each value.
  sql,
  /// Each value as JSON.
  json,
};

/// The rows of a query. A Result is cheap to copy, and valid after its lake is closed. Unless it is streamed, it can be
/// read any number of times.
class Result {
 public:
  class Rows;
  /// One cell for each column. A NULL is an empty optional.
  using TextRow = std::span<const std::optional<std::string>>;

  explicit Result(std::shared_ptr<const Rows> rows);

  std::vector<Column> columns() const;
  /// False for a statement that gives no rows by its nature, such as CREATE or INSERT. Its result may hold a count, or
  /// a report of the views that it refreshed.
  bool is_query() const;
  /// How many rows the statement inserted, updated or deleted, if that count is its result.
  std::optional<std::uint64_t> affected_rows() const;

  /// Each batch but the last has `batch_size` rows.
  ArrowStream to_arrow(ArrowTypes types = ArrowTypes::plain, std::size_t batch_size = 122'880) const;
  void for_each_row(const std::function<void(TextRow)>& visit, TextStyle style = TextStyle::sql) const;

 protected:
  std::shared_ptr<const Rows> rows_;
};

/// A part of a scan. Its text can be stored, or sent to any process that reaches the lake.
struct Split {
  std::string text;
};

/// A Result that reads its table as it is consumed, in bounded memory.
class Scan : public Result {
 public:
  using Result::Result;

  /// Divides the scan into splits that together give each row once. The table must be committed, and not a draft.
  std::vector<Split> splits() const;
  /// Reads a split. It opens the split's lake read-only and on the split's branch, with the rest of `options`.
  static Scan read(const Split& split, Options options = {});
};

}  // namespace lakelet
