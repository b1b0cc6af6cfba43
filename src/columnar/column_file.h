// Reads part of a stored file, whatever its format.
#pragma once

#include <map>

#include "columnar/field.h"

namespace lakelet {

class Prefetch;

/// Filters, by the position of their column among those being read.
using ColumnFilters = std::map<idx_t, const duckdb::TableFilter*>;

class RowGroupReader {
 public:
  virtual ~RowGroupReader() = default;

  /// Gives the next rows: the fields asked for, then each row's position in the file as a UBIGINT. The chunk may be
  /// empty, and is good until the next call. Null at the end.
  virtual DataChunk* next() = 0;
};

/// An open file. Thread-safe.
class ColumnFile {
 public:
  virtual ~ColumnFile() = default;

  /// Where each row group starts, and where the last one ends.
  virtual const std::vector<std::uint64_t>& row_group_starts() const = 0;

  /// Applies what it can of `filters` and removes those. A field that the file lacks reads as NULL.
  virtual std::unique_ptr<RowGroupReader> read(std::size_t row_group, const Fields& fields,
                                               ColumnFilters& filters) const = 0;
  /// Reads just `rows`, which ascend and count from the row group's first. Gives null if the file cannot skip the
  /// others.
  virtual std::unique_ptr<RowGroupReader> pick(std::size_t /*row_group*/, const Fields& /*fields*/,
                                               const std::vector<std::uint64_t>& /*rows*/) const {
    return nullptr;
  }
  /// Adds the ranges that `pick` would read.
  virtual void announce_pick(std::size_t /*row_group*/, const Fields& /*fields*/,
                             const std::vector<std::uint64_t>& /*rows*/, Prefetch& /*prefetch*/) const {}
};

}  // namespace lakelet
