// A write that many processes share. Each writes the files of its rows as a part, and one commit publishes them all.
// A part depends on nothing but its table's columns, so the commit can follow whatever has happened meanwhile.
#pragma once

#include "columnar/row_source.h"
#include "query/session.h"

namespace lakelet {

/// Writes the rows' files, and returns the part as JSON. `schema` is the table's, or the one that it is to have.
std::string write_part(Session& session, const std::string& name, const SchemaPtr& schema, RowSource& rows,
                       const std::string& write_name);

struct WrittenPart {
  SchemaPtr schema;
  Change change;
  std::string lease_id;
};

/// Publishes parts. It never deletes their files: the same part may have been committed before.
class PartsCommit {
 public:
  PartsCommit(Session& session, std::string name, const std::vector<std::string>& texts, PartsOptions options);

  /// Adds the parts to the session's transaction. Call it again after each conflict.
  void write();
  /// Ends the parts' leases, after the commit. Throws ConflictError if nothing was written, because the table no longer
  /// had the parts' columns.
  void finish();

 private:
  Session& session_;
  std::string name_;
  PartsOptions options_;
  std::vector<WrittenPart> parts_;
  bool have_fitted_ = true;
};

}  // namespace lakelet
