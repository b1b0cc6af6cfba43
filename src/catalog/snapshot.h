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
  /// The fields that the incremental plan reads.
  FieldIds fields{};
  /// The input's row count when the join order was chosen.
  std::uint64_t planned_rows = 0;
  /// `fingerprint_of` the input's fields when the query was last bound.
  Checksum columns = 0;
  /// Set if another size than `planned_rows` gave the stored plan, as when the order for that cannot be sharded.
  std::optional<std::uint64_t> assumed_rows{};

  bool operator==(const ViewInput&) const = default;
};

/// Makes a view a check or a test. Its rows are those that fail, and users do not see it among the views.
struct CheckRole {
  /// What reports call it, such as "NotNull(region)" or "tests/totals.sql".
  std::string label;
  /// The names whose rows it vouches for. A check has one, and a test has all that it names.
  std::vector<std::string> guards;
  OnFail on_fail = OnFail::error;
  /// A check's rule as JSON. It is null for a test.
  Json rule{};

  bool is_test() const { return rule.is_null(); }
  bool operator==(const CheckRole&) const = default;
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
  std::optional<CheckRole> check{};

  bool operator==(const ViewSettings&) const = default;
};

/// The plain views, macros and types that a query was bound with: the `meaning` of each, by its `object_key`. The
/// meaning 0 says that nothing had that name, and that the query would mean something else if something did.
using ObjectUses = std::map<std::string, Checksum, NameOrder>;

/// A view as planned. It stays the same from refresh to refresh.
struct ViewDefinition {
  ViewSettings settings;
  std::vector<ViewInput> inputs;
  Stability stability = Stability::inputs_only;
  /// The plan and the state mean something only to the engine that wrote them.
  std::string engine;
  /// The stored incremental plan. A view that is recomputed has none, and `full_reason` says why.
  std::optional<CheckedExtent> plan;
  std::string full_reason;
  /// A checksum of the columns that the query names. While it stays the same, so does what the query means.
  Checksum binding = 0;
  ObjectUses uses{};
};

/// How much of a table has been read.
struct ReadPosition {
  /// The table's `changed`: the last commit that changed its rows.
  Version version = 0;
  /// If `version` is `pending_version`, how many of the open transaction's changes have been read.
  std::size_t changes = 0;

  bool operator==(const ReadPosition&) const = default;
};

/// What a view's work has cost, from which `auto` chooses how to refresh it. No row depends on these figures.
/// The size of a change has a number for each input, as views/refresh_choice.h counts it.
struct ViewCosts {
  /// The last build, with the rows of the inputs and of the view together.
  std::uint64_t build_microseconds = 0;
  std::uint64_t build_rows = 0;
  /// The last incremental refresh that was not quick. The change is empty if there is none.
  std::uint64_t refresh_microseconds = 0;
  std::vector<std::uint64_t> refresh_change{};
  /// How many incremental refreshes in a row lost to a build, and the change of the last one.
  std::uint64_t losses = 0;
  std::vector<std::uint64_t> lost_change{};

  bool operator==(const ViewCosts&) const = default;
};

/// A side of a join whose rows a view does not keep, but fetches from a table. See dataflow/state/fetched_sides.h.
struct FetchedSide {
  /// The number of the index that would have its rows, and has that of the table instead.
  std::size_t state = 0;
  std::size_t input = 0;
  /// The table's fields that are the join's key, and those of its primary key.
  FieldIds key{};
  FieldIds pk{};
  /// Whether the table declares that index, so that the view has no runs of it.
  bool is_declared = false;

  /// Whether the table's own key index does not do.
  bool has_index() const { return std::ranges::mismatch(key, pk).in1 != key.end(); }
  bool keeps_index() const { return has_index() && !is_declared; }
};

struct View {
  std::shared_ptr<const ViewDefinition> definition;
  /// How far each input has been read, in the order of `definition->inputs`.
  std::vector<ReadPosition> positions;
  /// What `now()` meant at the last refresh.
  Timestamp refreshed_at;
  /// The operators' indexes, as the plan numbers them. A sharded view has a set for each shard, then the last stage.
  std::vector<Index> state;
  /// Only the heads of branches keep their state, so one that starts from an older version has none.
  bool has_state = true;
  /// What an uncommitted refresh did. Its commit moves this into the record, and gives it its version and time.
  std::optional<RefreshInfo> refresh{};
  /// Only a view that has the choice between its plan and a build keeps any.
  ViewCosts costs{};
  /// The build that made the state has chosen these.
  std::vector<FetchedSide> fetched{};
};

/// Whether two sides, each of a view with that definition, keep the same index of the same table.
bool is_same_index(const ViewDefinition& definition, const FetchedSide& side, const ViewDefinition& other_definition,
                   const FetchedSide& other);
/// Whether `view` has the index that a side of another view needs.
bool has_index_of(const View& view, const ViewDefinition& definition, const FetchedSide& side);

/// A version of a table outside the lake.
struct OutsidePosition {
  std::string table_id;
  std::int64_t version = 0;
  /// What else the connector must know of that version to go on from it. It is empty for most connectors.
  std::string note{};

  bool operator==(const OutsidePosition&) const = default;
};

struct Source {
  /// Which connector reads it, such as "files".
  std::string kind;
  Json settings;
  bool from_project = false;
  /// The connector's own record of what it has read, as an index under MergeRule::latest.
  Index position{};
  /// For a source that has versions: the one that its table holds.
  std::optional<OutsidePosition> outside{};
};

/// A table, a view or a source. The last two are tables that only a refresh writes.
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
  /// Null unless it is the view of a check's or a test's failing rows.
  const CheckRole* check() const;
};

using Relations = std::map<std::string, Relation, NameOrder>;

/// Records by name. Among a commit's updates, null stands for a record that it drops.
template <class Record>
using Records = std::map<std::string, std::shared_ptr<const Record>, NameOrder>;

/// How far a stream from outside has been written.
struct StreamRecord {
  std::uint64_t last_batch = 0;

  bool operator==(const StreamRecord&) const = default;
};

struct SqlObject;

/// What a branch holds besides relations.
struct PipelineRecords {
  Records<StepRecord> steps{};
  Records<SinkRecord> sinks{};
  Records<StreamRecord> streams{};
  /// Plain views, macros, types and comments, by `object_key` (catalog/sql_object.h).
  Records<SqlObject> objects{};

  bool empty() const { return steps.empty() && sinks.empty() && streams.empty() && objects.empty(); }
  void apply(const PipelineRecords& updates);
};

/// Returns null if no record has that name.
template <class Record>
std::shared_ptr<const Record> find_record(const Records<Record>& records, const std::string& name) {
  const auto found = records.find(name);
  return found == records.end() ? nullptr : found->second;
}

struct Snapshot {
  Version version = 0;
  /// The id of the branch on which that commit was made.
  Version branch = 0;
  /// By branch id, the newest commit whose effects the snapshot has, through its own branch, ancestors and merges.
  std::map<Version, Version> included;
  /// The schemas other than main.
  NameSet schemas;
  Relations relations;
  PipelineRecords records{};

  /// These two return null if there is no such relation. Names must be canonical.
  const Relation* find(const std::string& name) const;
  const Relation* find_by_id(const std::string& table_id) const;
  /// These two throw NotFoundError, whose hint suggests a similar name.
  const Relation& at(const std::string& name) const;
  const Relation& view_at(const std::string& name) const;

  bool includes(const CommitId& commit) const;

  /// The checks of the named relation or plain view, which go with it. Tests are not among them.
  std::vector<std::string> checks_of(const std::string& name) const;
  /// The views, checks and tests that have the named relation as an input.
  std::vector<std::string> readers_of(const std::string& name) const;
  /// The table's fields whose changes views, sinks and steps read. Empty if nothing reads its changes at all.
  std::optional<FieldIds> watched_fields(const TableVersion& table) const;
};

/// Like `at`, for a snapshot of the past: the error names its version.
const Relation& relation_as_of(const Snapshot& snapshot, const std::string& name);

using SnapshotPtr = std::shared_ptr<const Snapshot>;

}  // namespace lakelet
