// Errors that every layer raises in the same words.
#pragma once

#include <source_location>
#include <string>

#include "lakelet/error.h"

namespace lakelet {

[[noreturn]] void throw_broken_invariant(const char* claim, std::source_location where);

/// Throws LakeletError unless the claim holds. Every build checks it, since stopping is better than a wrong row.
inline void invariant(bool holds, const char* claim, std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    throw_broken_invariant(claim, where);
  }
}

/// Runs `work`, and puts `place` before the message of an InvalidInputError that it throws.
template <class Error = InvalidInputError, class Work>
auto with_error_location(const std::string& place, Work work) {
  try {
    return work();
  } catch (Error& error) {
    error.locate(place);
    throw;
  }
}

/// Throws CorruptDataError. `problem` completes "<object> is damaged: ...".
[[noreturn]] void throw_damaged(const std::string& object, const std::string& problem);

}  // namespace lakelet
