// Guards the rows that only a file source's table has: those of files that are gone, which a pull would not delete.
// That is so under `on_remove = "keep"`, and for any source whose pull fails because all its files are gone.
#pragma once

#include "query/session.h"
#include "sources/files/file_changes.h"

namespace lakelet {

class ArchivedRows {
 public:
  /// Looks for the files with the settings that the lake remembers. A relative path starts at `project`, or if that is
  /// empty at the folder that the lake remembers.
  ArchivedRows(Session& session, const Relation& source, const std::filesystem::path& project);

  /// Leaves out the files that new settings have found, under their own names or under others.
  void forget_found(const std::vector<ComparedFile>& files);

  /// Throws InvalidInputError if `later` has fewer of the archived rows. It is null for a dropped table. `cause` goes
  /// into the message, as in "dropping it".
  void check_kept(const TablePtr& later, const std::string& cause, const std::string& hint) const;

  /// Like `check_kept`, for an earlier version of the source, in which the same files may have had other rows.
  void check_held_by(const TablePtr& earlier, const std::string& cause, const std::string& hint) const;

 private:
  RowIdSet rows_in_table(const TableVersion& table) const;
  void refuse_loss(std::uint64_t rows, const std::string& cause, const std::string& hint) const;

  Workspace& workspace_;
  Relation source_;
  std::map<std::string, FileRecord> files_;
};

/// Throws InvalidInputError if the relation is a file source with archived rows. A project passes its folder, and gets
/// a hint about --allow-drop.
void check_can_drop(Session& session, const Relation& relation, const std::filesystem::path& project = {});

/// Throws InvalidInputError if the relation is a file source with archived rows that `earlier`, which may be null,
/// lacks.
void check_can_roll_back(Session& session, const Relation& relation, const Relation* earlier);

/// Returns the hint that tells a user how to delete archived rows on purpose.
std::string drop_advice(bool is_project);

}  // namespace lakelet
