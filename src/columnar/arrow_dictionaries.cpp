#include "columnar/arrow_dictionaries.h"

#include <fmt/format.h>

#include "lakelet/error.h"

namespace lakelet {
namespace {

// The table is at depth 0, and its columns at 1.
constexpr int first_nested_depth = 2;

template <class T>
T buffer_item(const ArrowArray& values, std::int64_t row) {
  return static_cast<const T*>(values.buffers[1])[values.offset + row];
}

bool is_null(const ArrowArray& values, std::int64_t row) {
  const auto* validity = static_cast<const std::uint8_t*>(values.buffers[0]);
  const std::int64_t at = values.offset + row;
  return values.null_count != 0 && validity != nullptr && (validity[at / 8] & (1 << (at % 8))) == 0;
}

/// An index is never negative, so only its width matters.
std::int64_t index_at(char format, const ArrowArray& indexes, std::int64_t row) {
  if (format == 'c' || format == 'C') return buffer_item<std::uint8_t>(indexes, row);
  if (format == 's' || format == 'S') return buffer_item<std::uint16_t>(indexes, row);
  if (format == 'i' || format == 'I') return buffer_item<std::uint32_t>(indexes, row);
  return buffer_item<std::int64_t>(indexes, row);
}

ByteView string_at(char format, const ArrowArray& strings, std::int64_t row) {
  const auto buffer = [&](int number) { return static_cast<const char*>(strings.buffers[number]); };
  if (format == 'u' || format == 'z') {
    return {buffer(2) + buffer_item<std::int32_t>(strings, row),
            buffer(2) + buffer_item<std::int32_t>(strings, row + 1)};
  }
  if (format == 'U' || format == 'Z') {
    return {buffer(2) + buffer_item<std::int64_t>(strings, row),
            buffer(2) + buffer_item<std::int64_t>(strings, row + 1)};
  }
  // A view is a size, then up to 12 bytes, or else a prefix, a buffer's number and an offset.
  const char* view = buffer(1) + 16 * (strings.offset + row);
  const auto size = load<std::uint32_t>(view);
  return {size <= 12 ? view + 4 : buffer(2 + load<std::int32_t>(view + 8)) + load<std::int32_t>(view + 12), size};
}

}  // namespace

ArrowSchema ExpandedDictionaries::expand(const ArrowSchema& table) { return expand(table, 0); }

ArrowArray ExpandedDictionaries::expand(const ArrowSchema& table, const ArrowArray& batch) {
  return expand(table, batch, 0);
}

ArrowSchema ExpandedDictionaries::expand(const ArrowSchema& type, int depth) {
  ArrowSchema copy = type;
  if (type.dictionary != nullptr && depth >= first_nested_depth) {
    const std::string_view format = type.dictionary->format;
    const bool is_text = format == "u" || format == "U" || format == "vu";
    if (!is_text && format != "z" && format != "Z" && format != "vz") {
      throw UnsupportedError(fmt::format("the data has a nested dictionary of the Arrow type {:?}", format),
                             "cast it to the type of its values first");
    }
    copy.format = is_text ? "U" : "Z";
    copy.dictionary = nullptr;
  }
  std::vector<ArrowSchema*>& children = schema_children_.emplace_back();
  for (std::int64_t i = 0; i < type.n_children; ++i) {
    children.push_back(&schemas_.emplace_back(expand(*type.children[i], depth + 1)));
  }
  copy.children = children.data();
  return copy;
}

ArrowArray ExpandedDictionaries::expand(const ArrowSchema& type, const ArrowArray& values, int depth) {
  ArrowArray copy = values;
  if (type.dictionary != nullptr && depth >= first_nested_depth) {
    Strings& strings = strings_.emplace_back();
    strings.validity.resize(static_cast<std::size_t>(values.length) / 8 + sizeof(std::uint64_t));
    copy.null_count = 0;
    for (std::int64_t row = 0; row < values.length; ++row) {
      const std::int64_t index = index_at(*type.format, values, row);
      if (is_null(values, row) || is_null(*values.dictionary, index)) {
        ++copy.null_count;
      } else {
        strings.validity[static_cast<std::size_t>(row / 8)] |= static_cast<std::uint8_t>(1 << (row % 8));
        strings.text += string_at(*type.dictionary->format, *values.dictionary, index);
      }
      strings.offsets.push_back(std::ssize(strings.text));
    }
    strings.buffers = {strings.validity.data(), strings.offsets.data(), strings.text.data()};
    copy.buffers = strings.buffers.data();
    copy.n_buffers = std::ssize(strings.buffers);
    copy.offset = 0;
    copy.dictionary = nullptr;
  }
  std::vector<ArrowArray*>& children = array_children_.emplace_back();
  for (std::int64_t i = 0; i < type.n_children; ++i) {
    children.push_back(&arrays_.emplace_back(expand(*type.children[i], *values.children[i], depth + 1)));
  }
  copy.children = children.data();
  return copy;
}

}  // namespace lakelet
