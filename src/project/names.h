// The names of tables, sources and views that a project's files give.
#pragma once

#include "base/errors.h"
#include "catalog/names.h"
#include "lakelet/error.h"

namespace lakelet {

/// Like `canonical_name`, but an error starts with `origin`, where the name was written.
inline std::string canonical_name_at(const std::string& origin, const std::string& name) {
  return with_error_location<LakeletError>(origin, [&] { return canonical_name(name); });
}

}  // namespace lakelet
