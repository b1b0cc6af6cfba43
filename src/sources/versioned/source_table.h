// The table in which a lake keeps an outside one, over the course of one pull.
#pragma once

#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

/// Calls `visit` with chunks that have the table's fields.
using ChunkFeed = std::function<void(const std::function<void(DataChunk&)>& visit)>;

class SourceTable {
 public:
  /// The table is the one that `report` names. It counts the rows that come and go there.
  SourceTable(Session& session, SourceReport& report);

  /// The source as it was before this pull. Empty for a new source.
  const std::optional<Relation>& earlier() const { return earlier_; }

  /// Makes an empty table, in place of the earlier one.
  void create(Fields columns, const std::vector<std::string>& key);
  void truncate();
  /// Has `write` give a change to the writer, and returns whether it was not empty.
  bool change(const std::function<void(ChangeWriter&)>& write);
  /// Makes these all the table's rows, and returns whether that changed any. A row that differs only in a column that
  /// this pull has added keeps its id, and costs nothing to views that do not read that.
  bool replace_rows(const ChunkFeed& rows);
  /// Stores the source's settings and position, unless they are as before.
  void record(const Source& source);

 private:
  FieldIds new_fields() const;
  bool change_and_patch(const std::function<void(ChangeWriter& writer, ChangeWriter& patches)>& write);

  Session& session_;
  SourceReport& report_;
  std::optional<Relation> earlier_;
};

/// Throws the DeltaError for a change that deletes that row, which the source's table lacks.
[[noreturn]] void refuse_unknown_delete(const std::string& row);

}  // namespace lakelet
