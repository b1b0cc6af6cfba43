// libpq, which is loaded on first use so that a lake without PostgreSQL does not pay for it and its TLS at every start.
#pragma once

#include <libpq-fe.h>

namespace lakelet::postgres {

/// Finds a function of libpq. Throws UnsupportedError if the library cannot be loaded.
void* find_in_libpq(const char* name);

}  // namespace lakelet::postgres

/// The libpq function of that name, which each place of use looks up once.
#define LAKELET_PQ(function)                                                                                          \
  ([] {                                                                                                               \
    static const auto found = reinterpret_cast<decltype(&(function))>(::lakelet::postgres::find_in_libpq(#function)); \
    return found;                                                                                                     \
  }())
