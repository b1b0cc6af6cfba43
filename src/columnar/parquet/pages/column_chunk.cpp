#include "columnar/parquet/pages/column_chunk.h"

#include <snappy.h>

#include "base/checksum.h"
#include "columnar/parquet/pages/encodings.h"

namespace lakelet {
namespace {

using duckdb_parquet::CompressionCodec;
using duckdb_parquet::Encoding;

struct Dictionary {
  /// The dictionary number of each value.
  std::vector<std::uint16_t> numbers;
  /// For each number, the first value that has it.
  std::vector<std::size_t> firsts;

  unsigned width() const { return static_cast<unsigned>(std::bit_width((firsts.size() - 1) | 1)); }
};

/// Builds a dictionary, or gives none if more than an eighth of the values are distinct. Values are told apart by their
/// bits, so 0.0 and -0.0 both survive.
template <class ValueAt, class Hash>
std::optional<Dictionary> build_dictionary(std::size_t count, ValueAt value_at, Hash hash) {
  constexpr std::uint16_t unused = UINT16_MAX;
  const std::size_t most = std::min<std::size_t>(count / 8, 1 << 14);
  const int slot_bits = std::bit_width(most) + 2;
  std::vector<std::uint16_t> slots(std::size_t{1} << slot_bits, unused);
  std::vector<decltype(value_at(0))> distinct;
  Dictionary dictionary{std::vector<std::uint16_t>(count), {}};
  for (std::size_t i = 0; i < count; ++i) {
    const auto value = value_at(i);
    std::size_t slot = hash(value) >> (64 - slot_bits);
    while (slots[slot] != unused && distinct[slots[slot]] != value) slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] == unused) {
      if (distinct.size() == most) return std::nullopt;
      slots[slot] = static_cast<std::uint16_t>(distinct.size());
      distinct.push_back(value);
      dictionary.firsts.push_back(i);
    }
    dictionary.numbers[i] = slots[slot];
  }
  return dictionary;
}

void compress(ByteView plain, ByteBuffer& out) {
  std::size_t size_bytes = 0;
  out.clear();
  duckdb_snappy::RawCompress(plain.data(), plain.size(), out.room(duckdb_snappy::MaxCompressedLength(plain.size())),
                             &size_bytes);
  out.advance(size_bytes);
}

class ChunkEncoder {
 public:
  ChunkEncoder(const ColumnValues& values, std::size_t page_rows)
      : values_(values),
        type_(values.type()),
        page_rows_(page_rows),
        encoding_(type_ == PageType::int32 || type_ == PageType::int64 ? Encoding::DELTA_BINARY_PACKED
                                                                       : Encoding::PLAIN) {}

  ColumnChunk run() {
    duckdb_parquet::ColumnMetaData& metadata = chunk_.metadata;
    metadata.total_uncompressed_size = 0;
    choose_encoding();
    metadata.codec = compresses_ ? CompressionCodec::SNAPPY : CompressionCodec::UNCOMPRESSED;
    metadata.encodings = {Encoding::RLE, encoding_};
    if (dictionary_) {
      metadata.encodings.push_back(Encoding::PLAIN);
      metadata.__set_dictionary_page_offset(0);
      write_page({.is_dictionary = true, .rows = dictionary_->firsts.size()});
    }
    metadata.data_page_offset = static_cast<std::int64_t>(chunk_.bytes.size());
    write_data_pages();
    metadata.num_values = std::ssize(values_.present());
    metadata.total_compressed_size = static_cast<std::int64_t>(chunk_.bytes.size());
    metadata.__set_statistics(values_.statistics());
    return std::move(chunk_);
  }

 private:
  std::optional<Dictionary> find_dictionary() const {
    if (!is_word(type_)) {
      return build_dictionary(values_.count(), [&](std::size_t i) { return values_.plain(i, i + 1); }, checksum);
    }
    const auto hash = [](std::uint64_t word) { return (word ^ word >> 32) * 0x9E3779B97F4A7C15; };
    return build_dictionary(values_.count(), [words = values_.words()](std::size_t i) { return words[i]; }, hash);
  }

  /// Chooses the encoding by a sample of the first values. If it chooses a dictionary, it leaves that in `page_`.
  void choose_encoding() {
    constexpr std::size_t most_dictionary_bytes = 1 << 20;
    constexpr std::size_t bulky_bytes = 32 << 10;
    const std::size_t sampled = std::min<std::size_t>(values_.count(), 2048);
    if (sampled == 0 || type_ == PageType::boolean) return;
    write_values(0, sampled);
    const std::size_t expected_bytes = page_.size() * values_.count() / sampled;
    if (encoding_ == Encoding::PLAIN && is_word(type_)) {
      compress(page_.view(), compressed_);
      compresses_ = compressed_.size() < page_.size() * 3 / 4;
    }
    compresses_ = compresses_ || !is_word(type_);

    std::optional<Dictionary> dictionary = find_dictionary();
    if (!dictionary) return;
    page_.clear();
    for (const std::size_t value : dictionary->firsts) write_plain(value, value + 1);
    // A dictionary is worth a bit more for each value, since filters and expressions then work on it alone.
    if (page_.size() > most_dictionary_bytes ||
        page_.size() + values_.count() * (dictionary->width() - 1) / 8 > expected_bytes) {
      return;
    }
    dictionary_ = std::move(dictionary);
    encoding_ = Encoding::RLE_DICTIONARY;
    compresses_ = !is_word(type_) && page_.size() > bulky_bytes;
  }

  void write_plain(std::size_t first, std::size_t end) {
    const auto words = values_.words().subspan(first, end - first);
    if (!is_word(type_)) {
      page_.append(values_.plain(first, end));
    } else if (type_ == PageType::boolean) {
      pack_bits(words, words.size(), 1, page_);
    } else if (plain_bytes(type_) == sizeof(std::uint64_t)) {
      page_.append({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
    } else {
      for (const std::uint64_t word : words) page_.append_fixed(static_cast<std::uint32_t>(word));
    }
  }

  void write_values(std::size_t first, std::size_t end) {
    if (dictionary_) {
      page_.append_byte(static_cast<std::uint8_t>(dictionary_->width()));
      write_hybrid(std::span(dictionary_->numbers).subspan(first, end - first), dictionary_->width(), page_);
    } else if (encoding_ == Encoding::DELTA_BINARY_PACKED) {
      write_deltas(values_.words().subspan(first, end - first), type_ == PageType::int32, page_);
    } else {
      write_plain(first, end);
    }
  }

  // No page crosses a multiple of `page_rows_`, since DuckDB reads fastest when its vectors and the pages coincide.
  void write_data_pages() {
    constexpr std::size_t most_page_bytes = 16 << 10;
    const std::span<const std::uint16_t> present = values_.present();
    const bool is_bulky = !dictionary_ && !is_word(type_);
    for (std::size_t row = 0, value = 0; row < present.size();) {
      const std::size_t first_row = row;
      const std::size_t first_value = value;
      const std::size_t end_row = std::min(present.size(), (row / page_rows_ + 1) * page_rows_);
      if (is_bulky) {
        while (row < end_row && values_.plain(first_value, value).size() < most_page_bytes) value += present[row++];
      } else {
        while (row < end_row) value += present[row++];
      }
      page_.clear();
      page_.extend(sizeof(std::uint32_t));
      write_hybrid(present.subspan(first_row, row - first_row), 1, page_);
      const auto levels_bytes = static_cast<std::uint32_t>(page_.size() - sizeof(std::uint32_t));
      std::memcpy(page_.data(), &levels_bytes, sizeof levels_bytes);
      write_values(first_value, value);

      duckdb_parquet::PageLocation& location = chunk_.pages.page_locations.emplace_back();
      location.first_row_index = static_cast<std::int64_t>(first_row);
      location.offset = static_cast<std::int64_t>(chunk_.bytes.size());
      location.compressed_page_size = write_page({.rows = row - first_row, .encoding = encoding_});
    }
  }

  /// Appends `page_` to the chunk. Gives its stored size, including the header.
  std::int32_t write_page(PageHeader header) {
    if (compresses_) compress(page_.view(), compressed_);
    const ByteView stored = compresses_ ? compressed_.view() : page_.view();
    const std::size_t start = chunk_.bytes.size();
    header.plain_bytes = page_.size();
    header.stored_bytes = stored.size();
    header.write(chunk_.bytes);
    chunk_.metadata.total_uncompressed_size += static_cast<std::int64_t>(chunk_.bytes.size() - start + page_.size());
    chunk_.bytes.append(stored);
    return static_cast<std::int32_t>(chunk_.bytes.size() - start);
  }

  const ColumnValues& values_;
  PageType type_;
  std::size_t page_rows_;
  Encoding::type encoding_;
  bool compresses_ = false;
  std::optional<Dictionary> dictionary_;
  ByteBuffer page_;
  ByteBuffer compressed_;
  ColumnChunk chunk_;
};

}  // namespace

ColumnChunk encode_chunk(const ColumnValues& values, std::size_t page_rows) {
  return ChunkEncoder(values, page_rows).run();
}

}  // namespace lakelet
