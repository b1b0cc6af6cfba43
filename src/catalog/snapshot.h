// Everything that a branch holds at one version. Snapshots share whatever did not change between them.
#pragma once

#include <map>
#include <set>

#include "catalog/sink_record.h"
#include "catalog/step_record.h"
#include "lakelet/history.h"

namespace lakelet {

/// What a view's rows depend on besides its inputs.
enum class Stability : std::uint8_t { inputs_only, time, unrepeatable };

struct ViewInput {
  std::string name;
  std::string table_id;
  /// Those that the incremental plan reads.
  FieldIds fields{};
  /// Its size when the join order was chosen.
  std::uint64_t planned_rows = 0;
  /// `fingerprint_of` its fields when the query was last bound.
  Checksum columns = 0;
  /// Set if the order that suits `planned_rows` cannot be sharded: the earlier size whose order can.
  std::optional<std::uint64_t> assumed_rows{};

  bool operator==(const ViewInput&) const = default;
};

/// What a user says about a view.
struct ViewSettings {
  std::string query;
  RefreshPolicy refresh = RefreshPolicy::automatic;
  std::string time_zone{};
  /// Whether a project made it, and so drops it when its model is gone.
  bool from_project = false;
  std::optional<ArrivalBound> arrives_within{};
  std::optional<Sharding> shard_by{};

  bool operator==(const ViewSettings&) const = default;
};

/// A view as planned. It stays the same from refresh to refresh.
struct ViewDefinition {
  ViewSettings settings;
  std::vector<ViewInput> inputs;
  Stability stability = Stability::inputs_only;
  /// The plan and the state mean something only to the engine that wrote them.
  std::string engine;
  /// None for a view that is recomputed, and then `full_reason` says why.
  std::optional<CheckedExtent> plan;
  std::string full_reason;
  /// Of the columns that the query names. While it stays the same, so does what the query means.
  Checksum binding = 0;
};

/// How much of a table has been read.
struct ReadPosition {
  /// The table's `changed`.
  Version version = 0;
  /// With `pending_version`: how many of the open transaction's changes.
  std::size_t changes = 0;

  bool operator==(const ReadPosition&) const = default;
};

struct View {
  std::shared_ptr<const ViewDefinition> definition;
  /// One for each input.
  std::vector<ReadPosition> positions;
  /// What `now()` meant.
  Timestamp refreshed_at;
  /// Numbered by the plan. A sharded view has that many for each shard in turn, and then for its last stage.
  std::vector<Index> state;
  /// Only the heads of branches keep their state, so one that starts from an older version has none.
  bool has_state = true;
  /// Only until it is committed: that commit's record keeps it, and gives it its version and time.
  std::optional<RefreshInfo> refresh{};
};

/// A version of a table outside the lake.
struct OutsidePosition {
  std::string table_id;
  std::int64_t version = 0;

  bool operator==(const OutsidePosition&) const = default;
};

struct Source {
  /// Which connector reads it, such as "files".
  std::string kind;
  Json settings;
  bool from_project = false;
  /// The connector's own record of what it has read. MergeRule::latest.
  Index position{};
  /// For a source that has versions: the one that its table holds.
  std::optional<OutsidePosition> outside{};
};

/// A table; a view or a source is one that only a refresh writes.
struct Relation {
  std::string name;
  TablePtr table;
  std::shared_ptr<const View> view{};
  std::shared_ptr<const Source> source{};
  /// The last commit that changed anything about it.
  Version version = pending_version;
  Origin origin{};

  /// "table", "view" or "source".
  const char* kind() const;
};

using Relations = std::map<std::string, Relation, NameOrder>;

/// By name. Among a commit's updates, null stands for one that it drops.
template <class Record>
using Records = std::map<std::string, std::shared_ptr<const Record>, NameOrder>;

/// How far a stream from outside has been written.
struct StreamRecord {
  std::uint64_t last_batch = 0;

  bool operator==(const StreamRecord&) const = default;
};

/// What a branch holds besides relations.
struct PipelineRecords {
  Records<StepRecord> steps{};
  Records<SinkRecord> sinks{};
  Records<StreamRecord> streams{};

  bool empty() const { return steps.empty() && sinks.empty() && streams.empty(); }
  void apply(const PipelineRecords& updates);
};

/// Null if there is none.
template <class Record>
std::shared_ptr<const Record> find_record(const Records<Record>& records, const std::string& name) {
  const auto found = records.find(name);
  return found == records.end() ? nullptr : found->second;
}

struct Snapshot {
  Version version = 0;
  /// The id of the branch on which that commit was made.
  Version branch = 0;
  /// By branch id, the newest commit whose effects this has: from its own branch, its ancestors and merges.
  std::map<Version, Version> included;
  /// Besides the default one.
  std::set<std::string, NameOrder> schemas;
  Relations relations;
  PipelineRecords records{};

  /// Names are canonical.
  const Relation* find(const std::string& name) const;
  const Relation* find_by_id(const std::string& table_id) const;
  /// NotFoundError suggests a similar name.
  const Relation& at(const std::string& name) const;
  const Relation& view_at(const std::string& name) const;

  bool includes(const Stamp& commit) const;

  /// The views that read it directly.
  std::vector<std::string> readers_of(const std::string& name) const;
  /// The fields of it whose changes views and steps read; none if nothing does.
  std::optional<FieldIds> watched_fields(const TableVersion& table) const;
};

/// Like `at`, for a snapshot of the past: the error names its version.
const Relation& relation_as_of(const Snapshot& snapshot, const std::string& name);

using SnapshotPtr = std::shared_ptr<const Snapshot>;

}  // namespace lakelet
