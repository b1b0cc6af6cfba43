// What a survey of files found in a column, or in a field nested in one. A row is a shape whose members are columns.
#pragma once

#include "formats/source_file.h"
#include "formats/values/spelling.h"

namespace lakelet {

/// A cell's text for a message: in quotes, and cut short if it is long.
std::string describe_cell(ByteView text);

struct Occurrences {
  std::uint64_t count = 0;
  /// The first such value and where it is, as messages give them.
  std::string value{};
  std::string place{};

  void add(ByteView text, const SourceFile& file, std::uint64_t line) {
    if (count++ == 0) describe(text, file, line);
  }
  void merge(const Occurrences& later);

 private:
  void describe(ByteView text, const SourceFile& file, std::uint64_t line);
};

/// A type that needs no guessing, as a Parquet file's.
struct StatedType {
  LogicalType type;
  std::string place;
};

/// Whether the objects that have a JSON key also spell it in another letter case, and whether one object has both.
enum class CaseVariant : std::uint8_t { none, apart, together };

struct Shape {
  std::string name{};
  /// The values that were seen, indexed by Look. NULL is not counted.
  std::array<Occurrences, look_count> sightings{};
  /// The values with digits that a DOUBLE, or a time in microseconds, would lose.
  Occurrences too_precise{};
  TypeRequirements demands{};
  /// The distinct types that files state for it.
  std::vector<StatedType> stated{};
  /// The fields of its objects, in the order of their first appearance.
  std::vector<Shape> members{};
  /// One shape for all the items of its lists. Empty if it has no lists.
  std::vector<Shape> items{};
  /// Whether its objects are too deep, or have too many different keys, to be a STRUCT.
  bool is_irregular = false;
  /// This is set only while a JSON file is surveyed.
  CaseVariant case_variant = CaseVariant::none;

  const Occurrences& operator[](Look look) const { return sightings.at(static_cast<std::size_t>(look)); }
  void see(const Appearance& value, ByteView text, const SourceFile& file, std::uint64_t line) {
    sightings[static_cast<std::size_t>(value.look)].add(text, file, line);
    if (value.is_too_precise) too_precise.add(text, file, line);
    demands.add(value.demands);
  }

  /// Both ignore letter case. `member` adds a member that is missing, which invalidates references to the others.
  const Shape* find(ByteView member_name) const;
  Shape& member(ByteView member_name);

  void merge(const Shape& other);
  /// Adds the members and items of `type`, at any depth, with no value seen.
  void add_fields(const LogicalType& type);
};

/// Is given a part of a column, its type, and its path, such as ".tags[]". That of the column itself is empty.
using PartVisitor = std::function<void(const Shape&, const LogicalType&, const std::string&)>;

/// Visits `shape`, and at any depth the fields and items that it and `type` both have.
void for_each_part(const Shape& shape, const LogicalType& type, const std::string& path, const PartVisitor& visit);

/// Whether two names are those of one column.
inline bool same_name(ByteView a, ByteView b) {
  return a.size() == b.size() && (a == b || StringUtil::CIEquals(a.data(), a.size(), b.data(), b.size()));
}

}  // namespace lakelet
