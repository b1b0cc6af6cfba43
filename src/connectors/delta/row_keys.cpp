#include "connectors/delta/row_keys.h"

#include <sstream>

#include "base/checksum.h"

namespace lakelet::delta {
namespace {

constexpr std::size_t leading_bytes = 64;
constexpr std::size_t bound_bytes = leading_bytes + sizeof(Checksum);
constexpr const char* range_tag = "lakelet.keys";

}  // namespace

ByteView RowKeys::of(idx_t row) {
  key_.clear();
  encoder_.encode(row, key_);
  if (key_.size() <= leading_bytes) return key_.view();
  const Checksum whole = checksum(key_.view());
  const std::size_t rest_bytes = key_.size() - leading_bytes;
  key_.extend(sizeof whole);
  std::memmove(key_.data() + bound_bytes, key_.data() + leading_bytes, rest_bytes);
  store_big_endian(whole, key_.data() + leading_bytes);
  return key_.view();
}

void add_row_of_key(ByteView key, RowBuffer& rows) {
  rows.add(key.substr(0, leading_bytes), key.substr(std::min(key.size(), bound_bytes)));
}

KeyRange KeyRange::between(ByteView first, ByteView last) {
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(first, last).in1 - first.begin());
  const std::size_t size = std::min(shared + 16, bound_bytes);
  return {Bytes(first.substr(0, size)), Bytes(last.substr(0, size))};
}

std::optional<KeyRange> KeyRange::of(const FileAction& file) {
  const auto tag = file.tags.find(range_tag);
  if (tag == file.tags.end()) return std::nullopt;
  KeyRange range;
  if (!(std::istringstream(tag->second) >> range.rows >> range.key_bytes >> range.low >> range.high)) return {};
  try {
    range.low = from_hex(range.low);
    range.high = from_hex(range.high);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  return range;
}

void KeyRange::tag(FileAction& file) const {
  file.tags[range_tag] = fmt::format("{} {} {} {}", rows, key_bytes, to_hex(low), to_hex(high));
}

}  // namespace lakelet::delta
