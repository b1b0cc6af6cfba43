// One version of a table, or of a view's rows.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lakelet/options.h"
#include "lakelet/result.h"

namespace lakelet {

struct TableIdentity {
  /// Changes when the table is dropped and created again.
  std::string table_id;

  bool operator==(const TableIdentity&) const = default;
};

/// Never changes, and is cheap to copy.
class Table {
 public:
  struct State;

  explicit Table(std::shared_ptr<const State> state);

  std::string name() const;
  /// The commit that last changed it.
  std::optional<Version> version() const;
  /// Such as "orders@v12".
  std::optional<std::string> address() const;
  TableIdentity identity() const;
  std::vector<Column> schema() const;
  std::vector<std::string> pk() const;
  /// Reads no data.
  std::uint64_t row_count() const;

  /// The branch's newest version.
  Table latest() const;
  Scan scan(const ScanOptions& options = {}) const;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace lakelet
