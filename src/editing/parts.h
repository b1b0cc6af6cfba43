// A write that many processes share. Each writes the files of its rows as a part, and one commit publishes them all.
// A part depends on nothing but its table's columns, so the commit can follow whatever has happened meanwhile.
#pragma once

#include "columnar/row_source.h"
#include "query/session.h"

namespace lakelet {

/// `schema` is the table's, or the one that it is to have.
std::string write_part(Session& session, const std::string& name, const SchemaPtr& schema, RowSource& rows,
                       const std::string& write_name);

/// It commits, and never deletes a part's files: the same part may have been committed before.
void commit_parts(Session& session, const std::string& name, const std::vector<std::string>& texts,
                  const PartsOptions& options);

}  // namespace lakelet
