// The arguments of a table's writes, and what they count.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "lakelet/filter.h"

namespace lakelet {

/// Values for the partition columns that the data lacks.
using PartitionValues = std::map<std::string, Literal>;

/// Pairs of a column's name and the SQL expression that computes it.
using Assignments = std::vector<std::pair<std::string, std::string>>;

enum class WhenMatched : std::uint8_t { update, remove, ignore };
enum class WhenNotMatched : std::uint8_t { insert, ignore };
enum class WhenNotMatchedBySource : std::uint8_t { keep, remove };

struct MergeOptions {
  WhenMatched when_matched = WhenMatched::update;
  WhenNotMatched when_not_matched = WhenNotMatched::insert;
  WhenNotMatchedBySource when_not_matched_by_source = WhenNotMatchedBySource::keep;
};

struct EditCounts {
  std::uint64_t inserted = 0;
  std::uint64_t updated = 0;
  std::uint64_t deleted = 0;
};

/// Adds a nullable column, which is NULL in existing rows. `type` is written as in SQL.
struct AddColumn {
  std::string name;
  std::string type;
};

struct RenameColumn {
  std::string name;
  std::string new_name;
};

struct DropColumn {
  std::string name;
};

struct MoveColumn {
  std::string name;
  /// The column that it is to follow. Without one it becomes the first.
  std::optional<std::string> after{};
};

/// Widens an integer to a wider one, to a DECIMAL without a scale or (up to 32 bits) to a DOUBLE; a FLOAT to a DOUBLE;
/// or a DECIMAL to more digits with the same scale.
struct WidenColumn {
  std::string name;
  std::string type;
};

using SchemaChange = std::variant<AddColumn, RenameColumn, DropColumn, MoveColumn, WidenColumn>;

/// How one fragment (data file) differs between two versions of a table. Each list holds sorted row ids.
struct FragmentChanges {
  /// The fragment's path, as in `Table::files`.
  std::string path;
  /// Rows that are new.
  std::vector<std::uint64_t> appended{};
  /// Rows that compaction moved here from another fragment.
  std::vector<std::uint64_t> carried{};
  /// Rows of both versions that may have new values.
  std::vector<std::uint64_t> patched{};
  std::vector<std::uint64_t> deleted{};
};

struct ChangePlan {
  /// Fragments of both versions, of only the later one, and of only the earlier one.
  std::vector<FragmentChanges> kept{};
  std::vector<FragmentChanges> added{};
  std::vector<FragmentChanges> removed{};
};

}  // namespace lakelet
