// Finds the store that a URI names, and opens the lake in it.
#pragma once

#include "query/database.h"

namespace lakelet {

DatabasePtr open_database(const std::string& uri, Options options);

}  // namespace lakelet
