// All that a branch holds, and what of it is stale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lakelet/history.h"
#include "lakelet/status.h"

namespace lakelet {

enum class PartKind : std::uint8_t { table, source, view, step, sink };

std::string to_string(PartKind kind);

/// A step or a sink may have the name of a table, so only a position among `Overview::parts` tells parts apart.
struct PartOverview {
  std::string name;
  PartKind kind = PartKind::table;
  /// The positions of those that it reads; for a table, of the steps that write it.
  std::vector<std::size_t> inputs{};
  Staleness status{};
  /// Of a source or a sink: its kind of connector, and where that leads.
  std::string connector{};
  std::string location{};
  /// Of a step: the freshness of its last run.
  std::optional<Timestamp> freshness{};

  /// Of a table, a source or a view.
  Version version = 0;
  std::uint64_t rows = 0;
  std::uint64_t size_bytes = 0;
  std::vector<Column> columns{};
  std::vector<std::string> pk{};
  /// Of a view.
  std::uint64_t state_bytes = 0;
  /// The newest ones, newest first.
  std::vector<TableSnapshot> versions{};
  std::vector<RefreshInfo> refreshes{};

  bool has_rows() const { return kind <= PartKind::view; }
};

/// Whether to look beyond the lake's metadata: at the time, at sources' files, and at outside tables.
enum class OverviewScope : std::uint8_t { outside, metadata_only };

struct Overview {
  Version version = 0;
  std::vector<PartOverview> parts{};
};

}  // namespace lakelet
