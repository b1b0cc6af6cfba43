// Runs a source's checks after a pull. A check that the source's facts or its key imply is not run on the rows.
//
// Cost: a read of the inserted rows. A Unique check that nothing implies reads its columns of the whole table.
#pragma once

#include "lakelet/report.h"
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

  /// Takes the checks from the source's settings. Throws a CheckError that shows the rows that fail one.
  void run(const PullFacts& known, SourceReport& report);

 private:
  void check_values(const Relation& source, const Fact& check, const std::optional<TableHistory>& history);
  void check_unique(const Relation& source, const Unique& check);

  Session& session_;
  std::string name_;
  /// The table before the pull. Null for a new source.
  TablePtr earlier_table_;
  ReadPosition earlier_position_;
  Json earlier_checks_;
};

}  // namespace lakelet
