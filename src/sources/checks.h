// Gives a source its checks after a pull, and spares those that its facts or its key imply from reading any row. The
// refresh, or else the commit, runs the others.
#pragma once

#include "lakelet/report.h"
#include "lakelet/source.h"
#include "query/session.h"

namespace lakelet {

/// The facts that a source has stated about the rows that it inserted, and of all the rows.
struct PullFacts {
  std::vector<Fact> of_inserted{};
  std::vector<Fact> of_all{};
};

/// Must be constructed before the pull, so that it can tell afterwards which rows are new.
class SourceChecks {
 public:
  SourceChecks(Session& session, std::string name);

  /// Takes the checks from the source's settings, and lists each in the report as proved or to be checked.
  void declare(const PullFacts& known, SourceReport& report);

 private:
  /// Whether the check's view has seen all rows but those that this pull inserted, and none of them failed.
  bool has_passed_earlier_rows(const Relation& view, const CheckRule& rule) const;

  Session& session_;
  std::string name_;
  /// The table before the pull. Null for a new source.
  TablePtr earlier_table_;
  ReadPosition earlier_position_;
};

}  // namespace lakelet
