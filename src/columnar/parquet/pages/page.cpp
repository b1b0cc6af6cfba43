#include "columnar/parquet/pages/page.h"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TVirtualTransport.h>

#include "base/errors.h"

namespace lakelet {
namespace {

using duckdb_parquet::Encoding;

/// libduckdb lacks Thrift's own transport for memory.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how Thrift finds them.
struct Transport final : duckdb_apache::thrift::transport::TVirtualTransport<Transport> {
  std::uint32_t read(std::uint8_t* to, std::uint32_t size_bytes) {
    const std::size_t count = unread.copy(reinterpret_cast<char*>(to), size_bytes);
    unread.remove_prefix(count);
    return static_cast<std::uint32_t>(count);
  }
  void write(const std::uint8_t* from, std::uint32_t size_bytes) const {
    written->append({reinterpret_cast<const char*>(from), size_bytes});
  }

  ByteView unread;
  ByteBuffer* written = nullptr;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

using Protocol = duckdb_apache::thrift::protocol::TCompactProtocolT<Transport>;

// A header is written by hand, since Thrift's generated code takes longer over one than a page takes to decode. In the
// compact protocol, a field starts with how far its number is past the last one's, and its type.
constexpr std::uint8_t next_integer = 0x15;
constexpr std::uint8_t data_page_struct = 0x2C;
constexpr std::uint8_t dictionary_page_struct = 0x4C;
constexpr std::uint8_t stop = 0;

void write_integer(std::size_t value, ByteBuffer& out) {
  if (value > INT32_MAX) throw LimitError("a value is larger than Parquet's 2 GiB", "store it as a blob");
  out.append_byte(next_integer);
  out.append_signed_varint(static_cast<std::int64_t>(value));
}

std::size_t read_integer(const char*& at) { return static_cast<std::size_t>(read_signed_varint(++at)); }

}  // namespace

std::optional<PageType> page_type(const LogicalType& type) {
  if (type.id() == LogicalTypeId::SQLNULL) return std::nullopt;
  switch (type.InternalType()) {
    case PhysicalType::BOOL:
      return PageType::boolean;
    case PhysicalType::INT8:
    case PhysicalType::INT16:
    case PhysicalType::INT32:
    case PhysicalType::UINT8:
    case PhysicalType::UINT16:
    case PhysicalType::UINT32:
      return PageType::int32;
    case PhysicalType::INT64:
    case PhysicalType::UINT64:
      return PageType::int64;
    case PhysicalType::FLOAT:
      return PageType::float32;
    case PhysicalType::DOUBLE:
      return PageType::float64;
    case PhysicalType::INT128:
      return PageType::sixteen_bytes;
    case PhysicalType::VARCHAR:
      return PageType::text;
    default:
      return std::nullopt;
  }
}

void PageHeader::write(ByteBuffer& out) const {
  write_integer(is_dictionary ? duckdb_parquet::PageType::DICTIONARY_PAGE : duckdb_parquet::PageType::DATA_PAGE, out);
  write_integer(plain_bytes, out);
  write_integer(stored_bytes, out);
  out.append_byte(is_dictionary ? dictionary_page_struct : data_page_struct);
  write_integer(rows, out);
  write_integer(encoding, out);
  for (int levels = 0; !is_dictionary && levels < 2; ++levels) write_integer(Encoding::RLE, out);
  out.append_byte(stop);
  out.append_byte(stop);
}

PageHeader PageHeader::read(const char*& at) {
  PageHeader header{read_integer(at) == duckdb_parquet::PageType::DICTIONARY_PAGE, read_integer(at), read_integer(at)};
  header.rows = read_integer(++at);
  header.encoding = static_cast<Encoding::type>(read_integer(at));
  for (int levels = 0; !header.is_dictionary && levels < 2; ++levels) read_integer(at);
  at += 2;
  return header;
}

void write_thrift(const duckdb_apache::thrift::TBase& object, ByteBuffer& out) {
  const auto transport = std::make_shared<Transport>();
  transport->written = &out;
  Protocol protocol(transport);
  object.write(&protocol);
}

std::optional<std::size_t> try_read_thrift(ByteView bytes, duckdb_apache::thrift::TBase& object) {
  const auto transport = std::make_shared<Transport>();
  transport->unread = bytes;
  // No text or list can be longer than the bytes that hold it, so a damaged length allocates little.
  const auto most_items = static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), INT32_MAX));
  Protocol protocol(transport, most_items, most_items);
  try {
    object.read(&protocol);
  } catch (const duckdb_apache::thrift::TException&) {
    return std::nullopt;
  }
  return bytes.size() - transport->unread.size();
}

void read_thrift(ByteView bytes, duckdb_apache::thrift::TBase& object) {
  invariant(try_read_thrift(bytes, object).has_value(), "the metadata that Lakelet wrote can be parsed");
}

}  // namespace lakelet
