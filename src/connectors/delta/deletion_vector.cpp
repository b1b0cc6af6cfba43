#include "connectors/delta/deletion_vector.h"

#include <miniz.hpp>

#include "base/errors.h"

namespace lakelet::delta {
namespace {

[[noreturn]] void refuse(const DeltaFolder& folder, const FileAction& file, const std::string& problem) {
  throw_damaged("the deletion vector of " + folder.store().address(folder.key_of(file.path)), problem);
}

/// Decodes Z85, in which five characters stand for four bytes. Gives no bytes if the text is not Z85.
Bytes decode_z85(std::string_view text) {
  constexpr std::string_view digits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0 || text.find_first_not_of(digits) != std::string_view::npos) return {};
  Bytes bytes;
  for (std::size_t at = 0; at < text.size(); at += 5) {
    // No whole group starts with #. Some writers start the last with one for each byte that it lacks.
    const std::size_t lacking = std::min<std::size_t>(text.substr(at, 5).find_first_not_of('#'), 4);
    std::uint32_t word = 0;
    for (const char digit : text.substr(at + lacking, 5 - lacking)) {
      word = word * 85 + static_cast<std::uint32_t>(digits.find(digit));
    }
    for (std::size_t left = 4 - lacking; left-- > 0;) bytes += static_cast<char>(word >> (8 * left));
  }
  return bytes;
}

std::uint32_t big_endian_at(ByteView bytes, std::size_t at) {
  return __builtin_bswap32(load<std::uint32_t>(&bytes[at]));
}

Bytes read_bitmap(const DeltaFolder& folder, const FileAction& file) {
  const DeletionVector& vector = *file.deleted;
  const std::optional<std::string> key = deletion_vector_key(folder, file);
  if (!key) return decode_z85(vector.path_or_bytes).substr(0, vector.size_bytes);

  // The bitmap's size comes before it, and its checksum after.
  const std::shared_ptr<ObjectReader> object = folder.open(*key);
  if (vector.size_bytes > object->size_bytes()) refuse(folder, file, *key + " is cut short");
  Bytes framed(vector.size_bytes + 8, '\0');
  // The first byte of the object is its format's version.
  object->read(std::max<std::uint64_t>(vector.offset.value_or(0), 1), framed.size(), framed.data());
  Bytes bitmap = framed.substr(4, vector.size_bytes);
  const auto crc = duckdb_miniz::mz_crc32(0, reinterpret_cast<const unsigned char*>(bitmap.data()), bitmap.size());
  if (big_endian_at(framed, 0) != vector.size_bytes || big_endian_at(framed, 4 + bitmap.size()) != crc) {
    refuse(folder, file, "its size or its checksum is wrong in " + *key);
  }
  return bitmap;
}

/// Delta's first format, which the protocol's example of an inline vector still has, counts in the other byte order.
/// After its magic number come the number of 32-bit bitmaps, and each with its size. The first has the lowest rows.
Bytes to_portable_format(ByteView bytes) {
  ByteBuffer portable;
  const std::uint32_t count = big_endian_at(bytes, 4);
  portable.append_fixed(std::uint64_t{count});
  bytes.remove_prefix(8);
  for (std::uint32_t high_bits = 0; high_bits < count; ++high_bits) {
    if (bytes.size() < 4 || big_endian_at(bytes, 0) > bytes.size() - 4) return {};
    const ByteView bitmap = bytes.substr(4, big_endian_at(bytes, 0));
    portable.append_fixed(high_bits);
    portable.append(bitmap);
    bytes.remove_prefix(4 + bitmap.size());
  }
  return Bytes(portable.view());
}

/// The portable 64-bit format of Roaring bitmaps, after a magic number.
std::optional<RowIdSet> parse_bitmap(ByteView stored) {
  constexpr std::uint32_t magic = 1'681'511'377;
  if (stored.size() < 8) return std::nullopt;
  Bytes bytes;
  if (load<std::uint32_t>(&stored[0]) == magic) bytes = stored.substr(4);
  if (big_endian_at(stored, 0) == magic - 1) bytes = to_portable_format(stored);
  if (bytes.empty()) return std::nullopt;
  // RowIdSet takes its bytes on trust.
  const std::unique_ptr<roaring64_bitmap_t, decltype(&roaring64_bitmap_free)> checked(
      roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()), roaring64_bitmap_free);
  const char* reason = nullptr;
  if (!checked || !roaring64_bitmap_internal_validate(checked.get(), &reason)) return std::nullopt;
  ByteBuffer sized;
  sized.append_sized(bytes);
  const char* at = sized.data();
  return RowIdSet::read(at);
}

}  // namespace

std::optional<std::string> deletion_vector_key(const DeltaFolder& folder, const FileAction& file) {
  if (!file.deleted || file.deleted->storage_type == "i") return std::nullopt;
  const std::string& text = file.deleted->path_or_bytes;
  if (file.deleted->storage_type == "p") return folder.key_of(text);
  if (file.deleted->storage_type != "u") {
    throw UnsupportedError(fmt::format("the Delta table at {} has a deletion vector of the storage type {}",
                                       folder.address(), file.deleted->storage_type),
                           "upgrade Lakelet, which knows i, p and u");
  }
  // A folder's name, which may be empty, and then a UUID.
  constexpr std::size_t uuid_characters = 20;
  const std::size_t prefix_size = text.size() - std::min(text.size(), uuid_characters);
  const Bytes uuid = decode_z85(std::string_view(text).substr(prefix_size));
  if (uuid.size() != 16) refuse(folder, file, "the log does not give its UUID");
  return fmt::format("{}{}deletion_vector_{}.bin", text.substr(0, prefix_size), prefix_size == 0 ? "" : "/",
                     format_uuid(uuid));
}

RowIdSet read_deleted_rows(const DeltaFolder& folder, const FileAction& file) {
  if (!file.deleted) return {};
  std::optional<RowIdSet> rows = parse_bitmap(read_bitmap(folder, file));
  if (!rows) refuse(folder, file, "it is not a portable Roaring bitmap");
  if (rows->size() != file.deleted->rows) {
    refuse(folder, file, fmt::format("it has {} rows, and the log says {}", rows->size(), file.deleted->rows));
  }
  return std::move(*rows);
}

}  // namespace lakelet::delta
