// Tells whether two texts of SQL say the same.
#pragma once

#include <string>

#include "base/checksum.h"

namespace lakelet {

/// A checksum of a SELECT, a CREATE MACRO or a CREATE TYPE, which is never 0. Comments, spacing and a final semicolon
/// do not count. Nor does the letter case of keywords, functions and types, except where it shows in a column's name.
/// A text that is none of those statements counts byte for byte.
Checksum query_fingerprint(const std::string& sql);

}  // namespace lakelet
