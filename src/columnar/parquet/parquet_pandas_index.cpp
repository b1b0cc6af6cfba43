#include "columnar/parquet/parquet_pandas_index.h"

namespace lakelet {
namespace {

/// Gives that member of `object`, or null if it is no object or lacks the member.
/// pandas stores a level under such a name if it has none, or if a column has its name.
bool is_unnamed(const Json& pandas, const std::string& stored_name) {
  if (!stored_name.starts_with("__index_level_")) return false;
  return std::ranges::none_of(member_of(pandas, "columns"), [&](const Json& column) {
    const Json name = member_of(column, "name");
    return member_of(column, "field_name") == stored_name && !name.is_null() && name != stored_name;
  });
}

/// A tool that filters or splits a frame may keep its metadata, so the range counts only if its length is the file's.
std::optional<RangeIndex> named_range(const Json& level, std::uint64_t rows) {
  const Json name = member_of(level, "name");
  const auto is_integer = [&](const char* key) {
    const Json value = member_of(level, key);
    return value.is_number_unsigned() ? value.get<std::uint64_t>() <= INT64_MAX : value.is_number_integer();
  };
  if (name.is_null() || !is_integer("start") || !is_integer("stop") || !is_integer("step")) return std::nullopt;
  const RangeIndex range{name.is_string() ? name.get<std::string>() : name.dump(), level["start"], level["step"]};
  if (range.step == 0) return std::nullopt;
  const Int128 distance = Int128{level["stop"].get<std::int64_t>()} - range.start;
  const Int128 length = std::max<Int128>(0, (distance + range.step - (range.step > 0 ? 1 : -1)) / range.step);
  return length == rows ? std::optional(range) : std::nullopt;
}

}  // namespace

PandasIndex::PandasIndex(const ParquetFooter& footer, const std::vector<ParquetColumn>& columns) {
  const Json pandas = parse_json_or_null(footer_value(footer.metadata(), "pandas").value_or(""));
  const Json levels = member_of(pandas, "index_columns");
  if (!levels.is_array()) return;
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::any_of(columns, [&](const auto& column) { return StringUtil::CIEquals(column.name, name); });
  };
  for (std::size_t level = 0; level < levels.size(); ++level) {
    if (member_of(levels[level], "kind") == "range") range = named_range(levels[level], footer.rows());
    if (!levels[level].is_string() || !is_unnamed(pandas, levels[level])) continue;
    const auto column = std::ranges::find(columns, levels[level].get<std::string>(), &ParquetColumn::name);
    if (column == columns.end()) continue;
    const auto position = static_cast<idx_t>(column - columns.begin());
    const std::string name = levels.size() == 1 && !is_taken("index") ? "index" : fmt::format("level_{}", level);
    if (column->type.IsIntegral() || column->type.id() == LogicalTypeId::SQLNULL) {
      row_number_columns.insert(position);
    } else if (!is_taken(name)) {
      renamed.emplace(position, name);
    }
  }
  // `set_index(drop=False)` leaves the values in that column.
  if (range && is_taken(range->name)) range.reset();
}

}  // namespace lakelet
