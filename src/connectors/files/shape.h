// What a survey of files found in a column, or in a field nested in one. A row is a shape whose members are columns.
#pragma once

#include "connectors/files/source_file.h"
#include "connectors/files/spelling.h"

namespace lakelet {

/// In quotes and cut to a length that suits a message.
std::string describe_cell(ByteView text);

struct Sightings {
  std::uint64_t count = 0;
  /// The first one, as messages give it.
  std::string value{};
  std::string place{};

  void add(ByteView text, const SourceFile& file, std::uint64_t line) {
    if (count++ != 0) return;
    value = text == "{...}" || text == "[...]" ? std::string(text) : describe_cell(text);
    place = file.place(line);
  }
};

/// A type that needs no guessing, as a Parquet file's.
struct StatedType {
  LogicalType type;
  std::string place;
};

struct Shape {
  std::string name{};
  /// By Look. NULL is not counted.
  std::array<Sightings, look_count> sightings{};
  /// No type twice.
  std::vector<StatedType> stated{};
  /// Of its objects, in the order of their first appearance.
  std::vector<Shape> members{};
  /// Of its lists: one shape for all their items, or none.
  std::vector<Shape> items{};
  /// Its objects are too deep, or have too many different keys, to be a STRUCT.
  bool is_irregular = false;

  const Sightings& operator[](Look look) const { return sightings.at(static_cast<std::size_t>(look)); }
  void see(Look look, ByteView text, const SourceFile& file, std::uint64_t line) {
    sightings[static_cast<std::size_t>(look)].add(text, file, line);
  }

  /// Letter case does not count. `member` adds one that is not there, which invalidates references to the others.
  const Shape* find(ByteView member_name) const;
  Shape& member(ByteView member_name);

  void merge(const Shape& other);
};

/// Whether two names are those of one column.
inline bool same_name(ByteView a, ByteView b) {
  return a.size() == b.size() && (a == b || duckdb::StringUtil::CIEquals(a.data(), a.size(), b.data(), b.size()));
}

}  // namespace lakelet
