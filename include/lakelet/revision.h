// Comparing a lake with another of its branches, tags or versions, and going back to one.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "lakelet/result.h"
#include "lakelet/sink.h"

namespace lakelet {

/// A branch or a tag by its name, or a version of the lake's own branch. Digits that name no branch or tag are a
/// version too.
struct Revision {
  // NOLINTBEGIN(google-explicit-constructor): callers write the name or the number itself.
  Revision(std::string name) : value(std::move(name)) {}
  Revision(const char* name) : value(std::string(name)) {}
  Revision(Version version) : value(version) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<std::string, Version> value;
};

/// Whether only the lake has a name, only the revision that it is compared with, or both.
enum class DifferenceStatus : std::uint8_t { added, gone, changed };

/// Returns "new", "gone" or "changed".
std::string to_string(DifferenceStatus status);

/// How one name differs between the lake, which is "here", and a revision, which is "there".
struct Difference {
  std::string name;
  /// "table", "source", "view", "plain view", "macro", "table macro", "type" or "comment".
  std::string kind;
  DifferenceStatus status = DifferenceStatus::changed;
  /// The rows that one side has more often than the other, in the columns that both have.
  std::uint64_t only_here = 0;
  std::uint64_t only_there = 0;
  /// Whether its kind, its SQL, its settings or its constraints differ.
  bool definition_changed = false;
  std::vector<std::string> columns_only_here{};
  std::vector<std::string> columns_only_there{};
  /// These are compared in a type that holds the values of both sides, or else as text.
  std::vector<std::string> retyped_columns{};
};

struct DifferingRows {
  Difference summary;
  /// The columns that both sides have, and then `_side`, which is "here" or "there".
  Result rows;
};

struct RollbackOptions {
  /// Whether it may delete rows of a source that its files no longer have.
  bool allow_drop = false;
};

struct RollbackReport {
  /// The lake's version afterwards, and the one that it is like again.
  Version version = 0;
  Version target = 0;
  /// False if the lake was like that already.
  bool committed = false;
  /// The tables, sources, views, macros, types and steps that were brought back, and those that were dropped.
  std::vector<std::string> restored{};
  std::vector<std::string> dropped{};
  std::vector<SinkWrite> writes{};
  /// The user's own sinks that are now behind, because they have not been added since the lake was opened.
  std::vector<std::string> detached_sinks{};
};

}  // namespace lakelet
