#include "columnar/parquet/pages/column_picker.h"

#include <snappy.h>

#include "base/errors.h"
#include "columnar/parquet/pages/column_values.h"
#include "columnar/parquet/pages/encodings.h"

namespace lakelet {
namespace {

using duckdb_parquet::Encoding;

const char* skip_text(const char* at) { return at + sizeof(std::uint32_t) + load<std::uint32_t>(at); }

/// Sets rows of a vector to values in the encoding PLAIN.
class PlainSetter {
 public:
  explicit PlainSetter(Vector& out)
      : out_(out),
        type_(page_type(out.GetType()).value()),
        size_bytes_(duckdb::GetTypeIdSize(out.GetType().InternalType())) {}

  PageType type() const { return type_; }

  void set(idx_t row, const char* plain) {
    void* place = FlatVector::GetData(out_) + row * size_bytes_;
    if (is_word(type_)) {
      std::memcpy(place, plain, size_bytes_);
    } else if (type_ == PageType::text) {
      *static_cast<string_t*>(place) =
          duckdb::StringVector::AddStringOrBlob(out_, plain + sizeof(std::uint32_t), load<std::uint32_t>(plain));
    } else {
      const auto upper = static_cast<std::int64_t>(load_big_endian(plain) ^ flipped_bits(out_.GetType()));
      *static_cast<hugeint_t*>(place) = {upper, load_big_endian(plain + sizeof upper)};
    }
  }
  void set(idx_t row, std::uint64_t word) { set(row, reinterpret_cast<const char*>(&word)); }

 private:
  Vector& out_;
  PageType type_;
  std::size_t size_bytes_;
};

/// Calls `visit(i, value)` for each of `rows` that is not NULL, with the number of its value in the page.
template <class Visit>
void for_each_present(HybridReader levels, std::size_t page_rows, std::uint64_t first_row,
                      std::span<const std::uint64_t> rows, Visit visit) {
  if (levels.repeats_first(page_rows) && levels.at(0) != 0) {
    for (std::size_t i = 0; i < rows.size(); ++i) visit(i, rows[i] - first_row);
    return;
  }
  std::size_t row = 0;
  std::size_t value = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    while (first_row + row < rows[i]) value += levels.at(row++);
    if (levels.at(row) != 0) visit(i, value);
  }
}

}  // namespace

PageIndex::PageIndex(CheckedFileReader& file, const duckdb_parquet::ColumnChunk& chunk) {
  duckdb_parquet::OffsetIndex index;
  read_thrift(file.view(static_cast<std::uint64_t>(chunk.offset_index_offset),
                        static_cast<std::size_t>(chunk.offset_index_length)),
              index);
  for (const duckdb_parquet::PageLocation& page : index.page_locations) {
    first_rows.push_back(static_cast<std::uint64_t>(page.first_row_index));
    offsets.push_back(static_cast<std::uint64_t>(page.offset));
  }
  first_rows.push_back(static_cast<std::uint64_t>(chunk.meta_data.num_values));
  offsets.push_back(offsets.back() + static_cast<std::uint64_t>(index.page_locations.back().compressed_page_size));
}

void ColumnPicker::pick(std::span<const std::uint64_t> rows, Vector& out) {
  if (chunk_.__isset.dictionary_page_offset && dictionary_.empty()) read_dictionary(page_type(out.GetType()).value());
  const std::vector<std::uint64_t>& first_rows = pages_->first_rows;
  FlatVector::Validity(out).SetAllInvalid(rows.size());
  for (auto first = rows.begin(); first != rows.end();) {
    const auto next_page = std::ranges::upper_bound(first_rows, *first);
    invariant(next_page != first_rows.end(), "a picked row is in its row group");
    const auto end = std::lower_bound(first, rows.end(), *next_page);
    pick_from_page(static_cast<std::size_t>(next_page - first_rows.begin()) - 1, {first, end}, out,
                   static_cast<idx_t>(first - rows.begin()));
    first = end;
  }
}

ByteView ColumnPicker::read_page(std::uint64_t offset, std::uint64_t end, PageHeader& header) {
  const char* at = file_.view(offset, end - offset).begin();
  header = PageHeader::read(at);
  if (chunk_.codec == duckdb_parquet::CompressionCodec::UNCOMPRESSED) return {at, header.stored_bytes};
  decompressed_.clear();
  invariant(duckdb_snappy::RawUncompress(at, header.stored_bytes, decompressed_.extend(header.plain_bytes)),
            "a page that passed its checksum decompresses");
  return decompressed_.view();
}

void ColumnPicker::read_dictionary(PageType type) {
  PageHeader header;
  dictionary_.assign(read_page(static_cast<std::uint64_t>(chunk_.dictionary_page_offset), pages_->offsets[0], header));
  if (type != PageType::text) return;
  for (const char* at = dictionary_.data(); texts_.size() < header.rows; at = skip_text(at)) texts_.push_back(at);
}

void ColumnPicker::pick_from_page(std::size_t page, std::span<const std::uint64_t> rows, Vector& out, idx_t first) {
  PageHeader header;
  const char* levels = read_page(pages_->offsets[page], pages_->offsets[page + 1], header).begin();
  const char* values = skip_text(levels);
  PlainSetter setter(out);
  const PageType type = setter.type();
  const auto set_each = [&](auto value_at) {
    for_each_present(HybridReader(levels + sizeof(std::uint32_t), 1), header.rows, pages_->first_rows[page], rows,
                     [&](std::size_t i, std::size_t value) {
                       FlatVector::Validity(out).SetValid(first + i);
                       setter.set(first + i, value_at(value));
                     });
  };
  if (header.encoding == Encoding::RLE_DICTIONARY) {
    HybridReader numbers(values + 1, static_cast<std::uint8_t>(*values));
    set_each([&](std::size_t value) -> const char* {
      const std::size_t number = numbers.at(value);
      return type == PageType::text ? texts_[number] : dictionary_.data() + number * plain_bytes(type);
    });
  } else if (header.encoding == Encoding::DELTA_BINARY_PACKED) {
    DeltaReader deltas(values);
    set_each([&](std::size_t value) { return deltas.at(value); });
  } else if (type == PageType::boolean) {
    set_each([&](std::size_t value) { return unpack_bits(values, value, 1); });
  } else if (type == PageType::text) {
    std::size_t passed = 0;
    set_each([&](std::size_t value) {
      for (; passed < value; ++passed) values = skip_text(values);
      return values;
    });
  } else {
    set_each([&](std::size_t value) { return values + value * plain_bytes(type); });
  }
}

}  // namespace lakelet
