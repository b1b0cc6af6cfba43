// Follows a table of another lake, through the public API.
#pragma once

#include "lakelet/options.h"

namespace lakelet {

/// Adds the source of the kind "lake" to the options' extensions. It opens a lake, which no lower layer can do.
Options with_lake_sources(Options options);

}  // namespace lakelet
