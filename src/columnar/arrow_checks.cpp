#include "columnar/arrow_checks.h"

#include <duckdb/common/type_visitor.hpp>
#include <span>
#include <utf8proc_wrapper.hpp>

namespace lakelet {
namespace {

template <class T>
T buffer_item(const ArrowArray& values, int buffer, std::int64_t index) {
  return static_cast<const T*>(values.buffers[buffer])[index];
}

bool is_cut(std::string_view format) {
  return format == "tDn" || format == "tin" || (format.starts_with("tsn:") && format != "tsn:");
}

bool may_be_cut(const ArrowSchema& type) {
  return is_cut(type.format) || std::ranges::any_of(std::span(type.children, static_cast<std::size_t>(type.n_children)),
                                                    [](const ArrowSchema* child) { return may_be_cut(*child); });
}

/// The rows of its children that a struct's, a list's or a map's value is made of. `at` includes the array's offset.
std::pair<std::int64_t, std::int64_t> child_rows(std::string_view format, const ArrowArray& values, std::int64_t at) {
  if (format == "+s") return {at, at + 1};
  if (format == "+L") return {buffer_item<std::int64_t>(values, 1, at), buffer_item<std::int64_t>(values, 1, at + 1)};
  if (format == "+l" || format == "+m") {
    return {buffer_item<std::int32_t>(values, 1, at), buffer_item<std::int32_t>(values, 1, at + 1)};
  }
  const std::int64_t size = std::stoll(std::string(format.substr(3)));
  return {at * size, (at + 1) * size};
}

bool loses_nanoseconds(const ArrowSchema& type, const ArrowArray& values, std::int64_t row) {
  const std::string_view format = type.format;
  const bool nests = format == "+s" || format == "+l" || format == "+L" || format == "+m" || format.starts_with("+w:");
  if (!nests && !is_cut(format)) return false;
  const std::int64_t at = values.offset + row;
  if (values.null_count != 0 && values.buffers[0] != nullptr &&
      (buffer_item<std::uint8_t>(values, 0, at / 8) & (1 << (at % 8))) == 0) {
    return false;
  }
  // An interval has its months and days first.
  if (!nests) return buffer_item<std::int64_t>(values, 1, format == "tin" ? 2 * at + 1 : at) % 1000 != 0;
  for (auto [item, end] = child_rows(format, values, at); item < end; ++item) {
    for (std::int64_t child = 0; child < type.n_children; ++child) {
      if (loses_nanoseconds(*type.children[child], *values.children[child], item)) return true;
    }
  }
  return false;
}

bool has_valid_text(const duckdb::RecursiveUnifiedVectorFormat& column, idx_t first, idx_t end) {
  const LogicalType& type = column.logical_type;
  if (type.id() != LogicalTypeId::VARCHAR && column.children.empty()) return true;
  for (idx_t row = first; row < end; ++row) {
    const idx_t index = column.unified.sel->get_index(row);
    if (!column.unified.validity.RowIsValid(index)) continue;
    if (type.id() == LogicalTypeId::VARCHAR) {
      const duckdb::string_t& text = column.unified.GetData<duckdb::string_t>()[index];
      if (!duckdb::Utf8Proc::IsValid(text.GetData(), text.GetSize())) return false;
      continue;
    }
    duckdb::list_entry_t items(index, 1);
    if (type.InternalType() == PhysicalType::LIST) {
      items = column.unified.GetData<duckdb::list_entry_t>()[index];
    } else if (type.InternalType() == PhysicalType::ARRAY) {
      items = {index * duckdb::ArrayType::GetSize(type), duckdb::ArrayType::GetSize(type)};
    }
    for (const auto& child : column.children) {
      if (!has_valid_text(child, items.offset, items.offset + items.length)) return false;
    }
  }
  return true;
}

}  // namespace

bool is_nested_deeper(const ArrowSchema& type, unsigned levels) {
  const auto is_too_deep = [&](const ArrowSchema* inner) {
    return levels == 0 || is_nested_deeper(*inner, levels - 1);
  };
  return (type.dictionary != nullptr && is_too_deep(type.dictionary)) ||
         std::ranges::any_of(std::span(type.children, static_cast<std::size_t>(type.n_children)), is_too_deep);
}

std::optional<idx_t> find_lost_nanoseconds(const ArrowSchema& type, const ArrowArray& values) {
  if (!may_be_cut(type)) return std::nullopt;
  for (std::int64_t row = 0; row < values.length; ++row) {
    if (loses_nanoseconds(type, values, row)) return static_cast<idx_t>(row);
  }
  return std::nullopt;
}

std::optional<idx_t> find_invalid_text(Vector& column, idx_t rows) {
  if (!duckdb::TypeVisitor::Contains(column.GetType(), LogicalTypeId::VARCHAR)) return std::nullopt;
  // A flat parent's rows index its children directly.
  if (column.GetType().IsNested()) column.Flatten(rows);
  duckdb::RecursiveUnifiedVectorFormat format;
  Vector::RecursiveToUnifiedFormat(column, rows, format);
  for (idx_t row = 0; row < rows; ++row) {
    if (!has_valid_text(format, row, row + 1)) return row;
  }
  return std::nullopt;
}

}  // namespace lakelet
