// A commit and a checkpoint, and their JSON. docs/format.md describes the fields.
#pragma once

#include "catalog/record.h"
#include "catalog/snapshot.h"

namespace lakelet {

constexpr const char* main_branch = "main";

/// What a commit does to one name.
struct RelationUpdate {
  std::string name;
  /// None to drop it. Its table is the one to which `changes` apply.
  std::optional<Relation> relation;
  Changes changes{};
};

/// A commit that is ready to follow one particular parent.
struct Proposal {
  std::string operation;
  Timestamp time;
  /// How many provisional row ids it used.
  std::uint64_t row_ids = 0;
  std::set<std::string, NameOrder> schemas;
  std::vector<RelationUpdate> updates;
};

/// What is remembered of a commit, to follow a table's history.
struct Commit {
  struct TableStep {
    /// The table's version before; 0 if this commit created it.
    Version previous = 0;
    Changes changes;
  };

  Timestamp time;
  /// By table id.
  std::map<std::string, TableStep> tables;
};

Json encode_commit(const Proposal& proposal, const Snapshot& parent);
/// The record of version 0, which marks a place as a lake.
Json encode_first_commit(Timestamp time);
Commit decode_commit(const Record& record);
Snapshot apply_commit(const Record& record, const Commit& commit, const Snapshot& parent);

Json encode_checkpoint(const Snapshot& snapshot);
Snapshot decode_checkpoint(const Record& record);

}  // namespace lakelet
