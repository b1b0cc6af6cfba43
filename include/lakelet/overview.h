// All that a branch holds, and what of it is stale.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lakelet/history.h"
#include "lakelet/status.h"

namespace lakelet {

enum class PartKind : std::uint8_t { table, source, view, step, sink, plain_view };

std::string to_string(PartKind kind);

/// A check or a test, as it stood when it was last committed. One that must pass is never committed with failing rows.
struct CheckOverview {
  /// Such as "NotNull(region)" or "tests/totals.sql".
  std::string name;
  OnFail on_fail = OnFail::error;
  /// Empty if it has never run.
  std::optional<std::uint64_t> failing_rows{};
  /// Whether something that it reads has changed since then.
  bool stale = false;
  std::uint64_t state_bytes = 0;
};

/// An index of a table, other than that of its primary key.
struct IndexOverview {
  /// The name from CREATE INDEX. It is empty for a UNIQUE constraint, and for an index that is not declared.
  std::string name;
  std::vector<std::string> columns{};
  bool is_unique = false;
  /// False if views keep it for their joins, as part of their state.
  bool is_declared = true;
  /// It is 0 if the primary key's index does its job. Indexes on the same columns have the same bytes, which each
  /// lists.
  std::uint64_t size_bytes = 0;
  /// The views that fetch rows by it.
  std::vector<std::string> views{};
};

/// One table, source, view, plain view, step or sink. A step or a sink may have the name of a table, so parts are
/// identified by their position in `Overview::parts`.
struct PartOverview {
  std::string name;
  PartKind kind = PartKind::table;
  /// The positions of the parts that it reads. For a table, those of the steps that write it.
  std::vector<std::size_t> inputs{};
  Staleness status{};
  /// For a source or a sink: its kind of connector, and its path or address.
  std::string connector{};
  std::string location{};
  /// For a PostgreSQL source: how much of its log the server keeps for the slot, which all its tables share.
  std::optional<std::uint64_t> held_log_bytes{};
  /// For a step: the freshness (`RunOptions::f`) of its last run.
  std::optional<Timestamp> freshness{};

  /// A plain view's SELECT.
  std::string query{};
  /// What COMMENT ON has said of it, and of its columns by name.
  std::optional<std::string> comment{};
  std::map<std::string, std::string> column_comments{};
  /// Its checks, and the tests that guard it.
  std::vector<CheckOverview> checks{};

  /// These five are set for a table, a source or a view. A plain view has `columns`, unless the scope is only metadata.
  Version version = 0;
  std::uint64_t rows = 0;
  std::uint64_t size_bytes = 0;
  std::vector<Column> columns{};
  std::vector<std::string> pk{};
  /// `size_bytes` includes those of them that are declared.
  std::vector<IndexOverview> indexes{};
  /// For a view: the size of the state that it keeps for incremental refreshes.
  std::uint64_t state_bytes = 0;
  /// The latest versions and refreshes, newest first.
  std::vector<TableSnapshot> versions{};
  std::vector<RefreshInfo> refreshes{};

  bool has_rows() const { return kind <= PartKind::view; }
};

/// Whether an overview looks beyond the lake's metadata: at the time, at sources' files, and at outside tables.
enum class OverviewScope : std::uint8_t { outside, metadata_only };

struct Overview {
  Version version = 0;
  std::vector<PartOverview> parts{};
};

}  // namespace lakelet
