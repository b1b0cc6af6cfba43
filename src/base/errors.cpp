#include "base/errors.h"

#include <fmt/format.h>

#include <filesystem>

namespace lakelet {

void throw_broken_invariant(const char* claim, std::source_location where) {
  throw LakeletError(fmt::format("internal error at {}:{}: expected that {}",
                                 std::filesystem::path(where.file_name()).filename().string(), where.line(), claim),
                     "nothing was committed; please report this with the query that caused it");
}

void throw_damaged(const std::string& object, const std::string& problem) {
  throw CorruptDataError(fmt::format("{} is damaged: {}", object, problem), "restore that file from a backup");
}

}  // namespace lakelet
