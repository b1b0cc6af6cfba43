// Looks at what a source reads, to tell whether a pull would find anything new. It reads no rows and writes nothing.
#pragma once

#include "query/session.h"

namespace lakelet {

struct SourceStatus {
  /// Such as "2 new files". Empty if a pull would find nothing.
  std::string news{};
  /// Why it could not be looked at, if so.
  std::string obstacle{};
};

SourceStatus look_at_source(Session& session, const Relation& source);

}  // namespace lakelet
