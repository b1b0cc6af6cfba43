// The names of tables, sources and views that a project's files give.
#pragma once

#include "catalog/names.h"
#include "lakelet/error.h"

namespace lakelet {

/// Like `canonical_name`, but an error starts with `origin`, where the name was written.
inline std::string canonical_name_at(const std::string& origin, const std::string& name) {
  try {
    return canonical_name(name);
  } catch (LakeletError& error) {
    error.locate(origin);
    throw;
  }
}

}  // namespace lakelet
