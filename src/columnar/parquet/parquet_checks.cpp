#include "columnar/parquet/parquet_checks.h"

#include <zlib.h>

#include <duckdb/common/type_visitor.hpp>

#include "columnar/nested_vectors.h"
#include "columnar/parquet/pages/page.h"

namespace lakelet {
namespace {

using duckdb_parquet::CompressionCodec;
using duckdb_parquet::Type;

template <class Number>
std::optional<Misfit> find_outside(Vector& column, idx_t rows, Number least, Number greatest) {
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows, format);
  const auto* numbers = reinterpret_cast<const Number*>(format.data);
  for (idx_t row = 0; row < rows; ++row) {
    const idx_t index = format.sel->get_index(row);
    if (!format.validity.RowIsValid(index) || (numbers[index] >= least && numbers[index] <= greatest)) continue;
    return Misfit{row, fmt::format("the number {}", numbers[index]), column.GetType()};
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_unsupported(const duckdb_parquet::ColumnChunk& chunk) {
  const duckdb_parquet::ColumnMetaData& metadata = chunk.meta_data;
  if (chunk.__isset.crypto_metadata) return "is encrypted";
  if (chunk.__isset.file_path) return "lies in another file";
  constexpr std::array codecs{CompressionCodec::UNCOMPRESSED, CompressionCodec::SNAPPY, CompressionCodec::GZIP,
                              CompressionCodec::BROTLI,       CompressionCodec::ZSTD,   CompressionCodec::LZ4_RAW};
  if (std::ranges::count(codecs, metadata.codec) == 0) {
    return fmt::format("is compressed with the codec {}{}", to_string(metadata.codec),
                       metadata.codec == CompressionCodec::LZ4 ? " (the deprecated one, not LZ4_RAW)" : "");
  }
  if (metadata.type != Type::FLOAT && metadata.type != Type::DOUBLE &&
      std::ranges::count(metadata.encodings, duckdb_parquet::Encoding::BYTE_STREAM_SPLIT) != 0) {
    return "has the encoding BYTE_STREAM_SPLIT for the type " + to_string(metadata.type);
  }
  return std::nullopt;
}

void CheckedPages::read(std::uint64_t offset, std::size_t size_bytes, char* out) const {
  if (const auto kept = headers_.extract(offset); kept && size_bytes <= kept.mapped().size()) {
    kept.mapped().copy(out, size_bytes);
  } else {
    file_->read(offset, size_bytes, out);
  }
}

// Gives the size of the header, which only parsing it tells, or none if no valid header is at `offset`.
std::optional<std::size_t> CheckedPages::read_header(std::uint64_t offset, bool is_kept,
                                                     duckdb_parquet::PageHeader& header) {
  // A header is short, unless it holds long statistics. DuckDB starts with as many bytes.
  constexpr int usual_bytes = 256;
  for (const std::uint64_t most_bytes : {usual_bytes, 64 << 10, 16 << 20}) {
    Bytes bytes(std::min(most_bytes, size_bytes() - std::min(offset, size_bytes())), '\0');
    if (bytes.empty()) break;
    read(offset, bytes.size(), bytes.data());
    if (is_kept) headers_[offset] = bytes.substr(0, usual_bytes);
    if (const std::optional<std::size_t> header_bytes = try_read_thrift(bytes, header)) return header_bytes;
  }
  return std::nullopt;
}

std::optional<std::string> CheckedPages::find_damage(const duckdb_parquet::ColumnMetaData& chunk) {
  // Some writers give a chunk without a dictionary the offset 0, where the file's magic number is.
  const bool has_dictionary = chunk.__isset.dictionary_page_offset && chunk.dictionary_page_offset >= 4;
  auto offset = static_cast<std::uint64_t>(has_dictionary ? chunk.dictionary_page_offset : chunk.data_page_offset);
  Bytes page;
  for (std::int64_t values = 0; values < chunk.num_values; offset += page.size()) {
    duckdb_parquet::PageHeader header;
    const std::optional<std::size_t> header_bytes = read_header(offset, values == 0, header);
    if (!header_bytes ||
        static_cast<std::uint64_t>(header.compressed_page_size) > size_bytes() - offset - *header_bytes) {
      return fmt::format("has a page at byte {} whose header is damaged", offset);
    }
    const bool holds_values = header.__isset.data_page_header || header.__isset.data_page_header_v2;
    // A writer gives a CRC to all data pages or to none, so a file without them is not read twice.
    if (holds_values && !header.__isset.crc && values == 0) break;
    page.resize(static_cast<std::size_t>(header.compressed_page_size));
    if (header.__isset.crc) {
      file_->read(offset + *header_bytes, page.size(), page.data());
      if (crc32_z(0, reinterpret_cast<const Bytef*>(page.data()), page.size()) !=
          static_cast<std::uint32_t>(header.crc)) {
        return fmt::format("has a page at byte {} that fails its CRC checksum", offset);
      }
    }
    values += header.data_page_header.num_values + std::int64_t{header.data_page_header_v2.num_values};
    offset += *header_bytes;
  }
  return std::nullopt;
}

bool can_be_out_of_range(const LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, [](const LogicalType& part) {
    using enum LogicalTypeId;
    return std::ranges::count(std::array{DATE, TIME, TIMESTAMP, TIMESTAMP_TZ, TIMESTAMP_NS}, part.id()) != 0;
  });
}

std::optional<Misfit> find_out_of_range(Vector& column, idx_t rows) {
  const LogicalType& type = column.GetType();
  if (!can_be_out_of_range(type)) return std::nullopt;
  if (type.id() == LogicalTypeId::DATE) return find_outside(column, rows, -INT32_MAX, INT32_MAX);
  if (type.id() == LogicalTypeId::TIME)
    return find_outside<std::int64_t>(column, rows, 0, duckdb::Interval::MICROS_PER_DAY);
  if (!type.IsNested()) return find_outside(column, rows, -INT64_MAX, INT64_MAX);
  column.Flatten(rows);
  const VectorParts parts = parts_of(column, rows);
  for (Vector* part : parts.vectors) {
    if (const std::optional<Misfit> misfit = find_out_of_range(*part, parts.size)) return misfit->within(column, rows);
  }
  return std::nullopt;
}

}  // namespace lakelet
