#include "columnar/parquet/parquet_arrow_schema.h"

#include <duckdb/common/types/blob.hpp>

#include "columnar/casts/exact_text.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_damaged_schema() { throw duckdb::IOException("the Arrow schema in its footer is damaged"); }

/// A table of FlatBuffers, in which Arrow serializes a schema. Its fields are known by their numbers.
class Table {
 public:
  /// The table that the offset at `at` leads to.
  Table(ByteView buffer, std::size_t at) : buffer_(buffer), start_(follow(at)) {}

  template <class T>
  T number(std::size_t field, T otherwise) const {
    const std::optional<std::size_t> at = place(field);
    return at ? read<T>(*at) : otherwise;
  }

  Table table(std::size_t field) const {
    const std::optional<std::size_t> at = place(field);
    if (!at) throw_damaged_schema();
    return {buffer_, *at};
  }

  ByteView text(std::size_t field) const {
    const auto [first, size_bytes] = items(field);
    return buffer_.substr(first, size_bytes);
  }

  std::vector<Table> tables(std::size_t field) const {
    const auto [first, count] = items(field);
    std::vector<Table> tables;
    for (std::size_t i = 0; i < count; ++i) tables.emplace_back(buffer_, first + i * sizeof(std::uint32_t));
    return tables;
  }

 private:
  template <class T>
  T read(std::size_t at) const {
    if (at > buffer_.size() || buffer_.size() - at < sizeof(T)) throw_damaged_schema();
    return load<T>(&buffer_[at]);
  }

  std::size_t follow(std::size_t at) const { return at + read<std::uint32_t>(at); }

  /// A table starts with the distance to a list of two sizes and then each field's offset, which is 0 if it is absent.
  std::optional<std::size_t> place(std::size_t field) const {
    const std::size_t offsets = start_ - static_cast<std::size_t>(read<std::int32_t>(start_));
    const std::size_t entry = (2 + field) * sizeof(std::uint16_t);
    const std::uint16_t offset = entry < read<std::uint16_t>(offsets) ? read<std::uint16_t>(offsets + entry) : 0;
    return offset == 0 ? std::nullopt : std::optional(start_ + offset);
  }

  /// Where the items of a vector start, and how many they are.
  std::pair<std::size_t, std::size_t> items(std::size_t field) const {
    const std::optional<std::size_t> at = place(field);
    if (!at) return {0, 0};
    return {follow(*at) + sizeof(std::uint32_t), read<std::uint32_t>(follow(*at))};
  }

  ByteView buffer_;
  std::size_t start_;
};

// The numbers of fields and of types in Arrow's Message.fbs and Schema.fbs.
constexpr std::size_t message_header = 2;
constexpr std::size_t schema_fields = 1;
constexpr std::size_t field_type_kind = 2;
constexpr std::size_t field_type = 3;
constexpr std::size_t field_children = 5;
constexpr std::size_t field_metadata = 6;
constexpr std::size_t timestamp_zone = 1;
constexpr std::uint8_t timestamp_kind = 10;
constexpr std::uint8_t duration_kind = 18;

ArrowLeaf describe(const Table& field) {
  ArrowLeaf leaf;
  leaf.has_offsets = field.number<std::uint8_t>(field_type_kind, 0) == timestamp_kind &&
                     !is_utc(field.table(field_type).text(timestamp_zone));
  if (field.number<std::uint8_t>(field_type_kind, 0) == duration_kind) {
    constexpr std::array<std::int64_t, 4> units_per_second{1, 1'000, 1'000'000, 1'000'000'000};
    const auto unit = field.table(field_type).number<std::uint16_t>(0, 1);
    if (unit >= units_per_second.size()) throw_damaged_schema();
    leaf.units_per_second = units_per_second[unit];
  }
  std::map<ByteView, ByteView> notes;
  for (const Table& note : field.tables(field_metadata)) notes[note.text(0)] = note.text(1);
  const auto setting = [&](const char* name) {
    const Json settings = parse_json_or_null(notes["ARROW:extension:metadata"]);
    if (!settings.contains(name) || !settings[name].is_string()) throw_damaged_schema();
    return settings[name].get<std::string>();
  };
  if (notes["ARROW:extension:name"] == "pandas.period") leaf.frequency = setting("freq");
  if (notes["ARROW:extension:name"] == "pandas.interval") leaf.closed = setting("closed");
  return leaf;
}

/// Fields may share their children, so a small buffer can describe more of them than `fields_left`.
void add_leaves(const Table& field, std::size_t depth, std::size_t& fields_left, std::vector<ArrowLeaf>& leaves) {
  constexpr std::size_t most_depth = 250;
  if (depth > most_depth || fields_left-- == 0) throw_damaged_schema();
  const std::size_t first = leaves.size();
  for (const Table& child : field.tables(field_children)) add_leaves(child, depth + 1, fields_left, leaves);
  ArrowLeaf own = describe(field);
  if (leaves.size() == first) {
    leaves.push_back(std::move(own));
  } else if (own.closed) {
    leaves[first].closed = std::move(own.closed);
  }
}

}  // namespace

std::vector<ArrowLeaf> read_arrow_leaves(const duckdb_parquet::FileMetaData& metadata) {
  const std::optional<ByteView> encoded = footer_value(metadata, "ARROW:schema");
  if (!encoded) return {};
  const Bytes message = duckdb::Blob::FromBase64(string_t(encoded->begin(), encoded->size()));
  // The message follows its size, and since Arrow 0.15 a marker before that.
  const Table root(message, message.starts_with("\xFF\xFF\xFF\xFF") ? 8 : 4);
  std::vector<ArrowLeaf> leaves;
  std::size_t fields_left = message.size();
  for (const Table& field : root.table(message_header).tables(schema_fields)) add_leaves(field, 0, fields_left, leaves);
  return leaves;
}

}  // namespace lakelet
