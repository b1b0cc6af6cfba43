// Errors that every layer raises in the same words.
#pragma once

#include <source_location>
#include <string>

#include "lakelet/error.h"

namespace lakelet {

[[noreturn]] void throw_broken_invariant(const char* claim, std::source_location where);

/// Checked in every build: stopping is better than a wrong row.
inline void invariant(bool holds, const char* claim, std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    throw_broken_invariant(claim, where);
  }
}

/// `problem` completes "<object> is damaged: ...".
[[noreturn]] void throw_damaged(const std::string& object, const std::string& problem);

}  // namespace lakelet
