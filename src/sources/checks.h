// A source's checks. One that its facts or its key imply is not checked on the rows.
//
// Cost: a read of the inserted rows. A Unique check that nothing implies reads its columns of the whole table.
#pragma once

#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

/// What a pull says of the rows that it inserted, and of all the rows.
struct Evidence {
  std::vector<Fact> of_inserted{};
  std::vector<Fact> of_all{};
};

/// Made before a pull, to tell afterwards what is new.
class SourceChecks {
 public:
  SourceChecks(Session& session, std::string name);

  /// Takes the checks from the source's settings. CheckError shows rows that fail one.
  void run(const Evidence& evidence, SourceReport& report);

 private:
  void check_values(const Relation& source, const Fact& check, const std::optional<TableHistory>& history);
  void check_unique(const Relation& source, const Unique& check);

  Session& session_;
  std::string name_;
  /// Null for a new source.
  TablePtr earlier_table_;
  ReadPosition earlier_position_;
  Json earlier_checks_;
};

}  // namespace lakelet
