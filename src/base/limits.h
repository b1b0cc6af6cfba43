// Past one of these, a call raises LimitError. docs/guarantees.md states them to users, so they may only rise.
#pragma once

#include <cstddef>
#include <string_view>

namespace lakelet::limit {

constexpr std::size_t sql_bytes = 100'000'000;
constexpr std::size_t view_joins = 128;
constexpr std::size_t shards = 1024;
constexpr std::size_t columns = 16'384;
constexpr unsigned type_levels = 200;
/// A commit's record takes up to three JSON levels for each level of a type.
constexpr std::ptrdiff_t json_levels = 1000;

}  // namespace lakelet::limit

namespace lakelet {

/// Throws LimitError if the text is longer than `limit::sql_bytes`. `name` describes the text in that error.
void check_sql_size(std::string_view text, std::string_view name);

}  // namespace lakelet
