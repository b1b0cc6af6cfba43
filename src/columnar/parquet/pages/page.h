// The pages that Lakelet writes, and Parquet's other metadata as bytes.
#pragma once

#include <parquet_types.h>

#include "base/bytes.h"
#include "columnar/duckdb.h"

namespace lakelet {

/// How a column's values lie in a page. All but the last two fit in a 64-bit word.
enum class PageType : std::uint8_t { boolean, int32, int64, float32, float64, sixteen_bytes, text };

/// For a type as Parquet stores it. None if it is nested.
std::optional<PageType> page_type(const LogicalType& type);

inline bool is_word(PageType type) { return type < PageType::sixteen_bytes; }
/// Of a plain value that is neither a boolean nor text.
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
/// Gives how many of the bytes it took. None if they do not start with such an object.
std::optional<std::size_t> try_read_thrift(ByteView bytes, duckdb_apache::thrift::TBase& object);
/// For what Lakelet wrote.
void read_thrift(ByteView bytes, duckdb_apache::thrift::TBase& object);

/// The start of a file's `created_by`, which says that its offset indexes lead to such pages.
constexpr std::string_view own_writer = "lakelet";

}  // namespace lakelet
