// A commit and a checkpoint, and their JSON. docs/format.md describes the fields.
#pragma once

#include "catalog/lake_state.h"
#include "catalog/record.h"
#include "store/staged.h"

namespace lakelet {

/// What a commit does to one name.
struct RelationUpdate {
  std::string name;
  /// The relation, with the table to which `changes` apply. Empty if the commit drops it.
  std::optional<Relation> relation;
  Changes changes{};
};

struct BranchUpdate {
  std::string branch;
  NameSet schemas;
  /// The branch's new `Snapshot::included`. Only a merge sets it.
  std::map<Version, Version> included{};
  std::vector<RelationUpdate> updates{};
  PipelineRecords records{};
};

/// Garbage collection's notice of what it is about to delete.
struct Fence {
  std::set<std::string> keys{};
  Version collected_before = 0;
  /// The records from the floor up to `collected_before` that were not yet stubs.
  std::set<Version> whole_records{};
  Version floor = 0;
};

/// A commit that is ready to follow one particular parent.
struct Proposal {
  std::string operation;
  std::optional<std::string> message{};
  std::optional<BranchUpdate> update{};
  /// Branches and tags to create, or with no value to drop.
  std::map<std::string, std::optional<Ref>> refs{};
  Version retained_from = 0;
  std::optional<Fence> fence{};
  /// Set to change the lake's retention, or to take it away.
  std::optional<std::optional<HistoryRetention>> retention{};
};

/// A record's payload ends with the state of views, so that the end can be cut off once no head needs it.
struct StateTail {
  /// Where it starts in the payload.
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;
  /// The checksum of the payload before it.
  Checksum checksum_before = 0;
};

/// What history needs to know of a commit, decoded from its record.
struct Commit {
  struct TableUpdate {
    /// The table's `version` and `changed` before the commit. Both are 0 if the commit created the table.
    Version previous = 0;
    Version previous_change = 0;
    Changes changes;
    std::uint64_t row_count = 0;
    /// The mark of a step's run that the table has after the commit.
    std::optional<RunMark> mark{};
  };

  Timestamp time{};
  std::string operation{};
  std::optional<std::string> message{};
  /// The branch that the commit moved. Empty if it moved none.
  std::string branch{};
  Version parent = 0;
  /// Whether the commit has expired, so that only its summary is left: the fields above, and `names`.
  bool is_stub = false;
  /// Whether not even the summary is left, as for most commits below the log's floor.
  bool is_forgotten = false;

  std::vector<std::string> names{};
  /// What the commit did to each table, by table id.
  std::map<std::string, TableUpdate> tables{};
  /// What it did to each view that it refreshed, by name.
  std::map<std::string, RefreshInfo> refreshes{};
  std::optional<Fence> fence{};
  StateTail state{};
};

using CommitPtr = std::shared_ptr<const Commit>;

Json encode_commit(const Proposal& proposal, Timestamp time, const LakeState& parent, Payload& payload);
/// The record of version 0, which marks a place as a lake.
Json encode_first_commit(Timestamp time);
/// Encodes a stub: the summary that takes the place of an expired record.
Json encode_stub(const Commit& commit, Version version);
Commit decode_commit(const Record& record);
/// Decodes a record that was read from `store`, and should be of `version`. Throws CorruptDataError if it is damaged.
Commit decode_stored_commit(const ObjectStore& store, const Record& record, Version version);
LakeState apply_commit(const Record& record, const Commit& commit, const LakeState& parent);

Json encode_checkpoint(const LakeState& lake);
LakeState decode_checkpoint(const Record& record);

}  // namespace lakelet
