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

/// Whether the first bytes of an uncompressed page, from its levels up to `limit`, have the values up to that row.
bool holds_row(const PageHeader& header, PageType type, const char* levels, const char* limit, std::size_t row) {
  // No encoding has a longer preamble.
  constexpr std::ptrdiff_t preamble_bytes = 40;
  if (limit - levels < std::ptrdiff_t{load<std::uint32_t>(levels)} + preamble_bytes) return false;
  // A NULL has no value, so the row's value comes no later than its number says.
  const char* values = skip_text(levels);
  if (header.encoding == Encoding::RLE_DICTIONARY)
    return HybridReader(values + 1, static_cast<std::uint8_t>(*values)).reaches(row, limit);
  if (header.encoding == Encoding::DELTA_BINARY_PACKED) return DeltaReader(values).reaches(row, limit);
  return type != PageType::text && std::cmp_less_equal((row + 1) * plain_bytes(type), limit - values);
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

/// Calls `visit(page, rows)` for each page that has some of the rows.
template <class Visit>
void ColumnPicker::for_each_page(std::span<const std::uint64_t> rows, Visit visit) const {
  const std::vector<std::uint64_t>& first_rows = pages_->first_rows;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto next_page = std::ranges::upper_bound(first_rows, *first);
    invariant(next_page != first_rows.end(), "a picked row is in its row group");
    const auto end = std::lower_bound(first, rows.end(), *next_page);
    visit(static_cast<std::size_t>(next_page - first_rows.begin()) - 1, std::span(first, end));
    first = end;
  }
}

void ColumnPicker::pick(std::span<const std::uint64_t> rows, Vector& out) {
  if (chunk_.__isset.dictionary_page_offset && dictionary_.empty()) read_dictionary(page_type(out.GetType()).value());
  FlatVector::Validity(out).SetAllInvalid(rows.size());
  for_each_page(rows, [&](std::size_t page, std::span<const std::uint64_t> own) {
    pick_from_page(page, own, out, static_cast<idx_t>(own.data() - rows.data()));
  });
}

void ColumnPicker::list_reads(std::span<const std::uint64_t> rows,
                              const std::function<void(std::uint64_t, std::uint64_t)>& visit) const {
  const std::vector<std::uint64_t>& offsets = pages_->offsets;
  if (chunk_.__isset.dictionary_page_offset)
    visit(static_cast<std::uint64_t>(chunk_.dictionary_page_offset), offsets[0]);
  for_each_page(rows, [&](std::size_t page, auto /*rows*/) { visit(offsets[page], offsets[page + 1]); });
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

const char* ColumnPicker::read_page_until(std::size_t page, std::size_t row, PageType type, PageHeader& header) {
  // Values mostly take about as many bytes as their neighbours. The margin covers the header and a miniblock.
  constexpr std::uint64_t margin_bytes = 320;
  const std::uint64_t offset = pages_->offsets[page];
  const std::uint64_t end = pages_->offsets[page + 1];
  const std::uint64_t rows = pages_->first_rows[page + 1] - pages_->first_rows[page];
  const std::uint64_t needed = offset + (end - offset) * (row + 1) / rows + margin_bytes;
  const std::uint64_t guess = (needed / file_.block_bytes() + 1) * file_.block_bytes();
  if (guess < end && chunk_.codec == duckdb_parquet::CompressionCodec::UNCOMPRESSED) {
    const ByteView start = file_.view(offset, guess - offset);
    const char* levels = start.begin();
    header = PageHeader::read(levels);
    if (holds_row(header, type, levels, start.end(), row)) return levels;
  }
  return read_page(offset, end, header).begin();
}

void ColumnPicker::read_dictionary(PageType type) {
  PageHeader header;
  dictionary_.assign(read_page(static_cast<std::uint64_t>(chunk_.dictionary_page_offset), pages_->offsets[0], header));
  if (type != PageType::text) return;
  for (const char* at = dictionary_.data(); texts_.size() < header.rows; at = skip_text(at)) texts_.push_back(at);
}

void ColumnPicker::pick_from_page(std::size_t page, std::span<const std::uint64_t> rows, Vector& out, idx_t first) {
  PageHeader header;
  PlainSetter setter(out);
  const PageType type = setter.type();
  const char* levels = read_page_until(page, rows.back() - pages_->first_rows[page], type, header);
  const char* values = skip_text(levels);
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
