// The pages that Lakelet writes, and Parquet's other metadata as bytes.
#pragma once

#include <parquet_types.h>

#include "base/bytes.h"
#include "columnar/duckdb.h"

namespace lakelet {

/// How a column's values lie in a page. All but the last two fit in a 64-bit word.
enum class PageType : std::uint8_t { boolean, int32, int64, float32, float64, sixteen_bytes, text };

/// Gives the layout of a type that `parquet_type` gave, or none if that type is nested.
std::optional<PageType> page_type(const LogicalType& type);

inline bool is_word(PageType type) { return type < PageType::sixteen_bytes; }
/// The size of one value in the encoding PLAIN, for a type that is neither boolean nor text.
inline std::size_t plain_bytes(PageType type) {
  if (type == PageType::sixteen_bytes) return 16;
  return type == PageType::int32 || type == PageType::float32 ? 4 : 8;
}

struct PageHeader {
  bool is_dictionary = false;
  std::size_t plain_bytes = 0;
  std::size_t stored_bytes = 0;
  std::size_t rows = 0;
  duckdb_parquet::Encoding::type encoding = duckdb_parquet::Encoding::PLAIN;

  void write(ByteBuffer& out) const;
  /// Reads only what `write` wrote, and moves `at` past it.
  static PageHeader read(const char*& at);
};

void write_thrift(const duckdb_apache::thrift::TBase& object, ByteBuffer& out);
/// Parses a Thrift object, and gives how many bytes it took. Gives none if the bytes do not start with such an object.
std::optional<std::size_t> try_read_thrift(ByteView bytes, duckdb_apache::thrift::TBase& object);
/// Parses a Thrift object that Lakelet wrote, and which therefore must be valid.
void read_thrift(ByteView bytes, duckdb_apache::thrift::TBase& object);

/// A file whose `created_by` starts with this has offset indexes that lead to the pages described here.
constexpr std::string_view own_writer = "lakelet";

}  // namespace lakelet
