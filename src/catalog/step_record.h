// What a branch remembers of a step: enough to go on from its last run, or to replay that.
#pragma once

#include <map>

#include "catalog/names.h"
#include "catalog/origin.h"
#include "table/table_version.h"

namespace lakelet {

struct TablePosition {
  std::string table_id;
  /// The table's `changed`: the last commit that changed its rows.
  Version version = 0;

  bool operator==(const TablePosition&) const = default;
};

/// Positions by the table's name.
using TablePositions = std::map<std::string, TablePosition, NameOrder>;

/// What the last run did to one table.
struct StepOutput {
  /// The table's `changed` before the run's first attempt, or 0 if that created it; and after its last.
  Version before = 0;
  Version after = pending_version;
  /// The rows that it added have ids from the first up to, but not including, the second. The commit fills them in.
  std::pair<RowId, RowId> row_ids{};
  /// For each write, a hash of what it changed; 0 for nothing.
  std::vector<Checksum> effects{};

  bool operator==(const StepOutput&) const = default;
};

struct StepRecord {
  Timestamp f{};
  std::optional<Timestamp> previous_f{};
  /// How far `read_delta` had read each table before the last run, and after it.
  TablePositions read_before{};
  TablePositions read{};
  /// What the last run did to each table, by table id.
  std::map<std::string, StepOutput> written{};
  /// For a step of a project: a hash of its code, the inputs that it declared as the run saw them, and those of its
  /// declared outputs that were there afterwards.
  std::string code{};
  TablePositions inputs{};
  std::vector<std::string> outputs{};
  /// The commit of the run.
  CommitId commit{0, pending_version};

  bool operator==(const StepRecord&) const = default;
};

}  // namespace lakelet
