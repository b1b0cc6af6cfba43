#include "sources/files/notices.h"

#include "formats/type_fit.h"
#include "formats/values/cell_writer.h"

namespace lakelet {
namespace {

/// Returns the type that most of a column's values suggest, or "..." if they suggest none.
std::string likely_type(const Shape& column) {
  using enum Look;
  const std::pair<std::uint64_t, const char*> counts[] = {
      {0, "..."},
      {count_of(column, {integer, long_integer, whole, decimal}), column[decimal].count != 0 ? "DOUBLE" : "BIGINT"},
      {count_of(column, {date, timestamp}), column[timestamp].count != 0 ? "TIMESTAMP" : "DATE"},
      {column[instant].count, "TIMESTAMPTZ"},
      {column[time].count, "TIME"},
      {column[boolean].count, "BOOLEAN"},
  };
  return std::ranges::max_element(counts, {}, [](const auto& one) { return one.first; })->second;
}

}  // namespace

void note_missing_values(const Shape& row, const Fields& columns, Notices& notices) {
  duckdb::case_insensitive_map_t<LogicalType> types;
  for (const Field& column : columns) types.emplace(column.name, column.type);
  for (const Shape& column : row.members) {
    if (!types.contains(column.name)) continue;
    for_each_part(column, types[column.name], column.name,
                  [&](const Shape& part, const LogicalType& type, const std::string& path) {
                    const Occurrences& missing = part[Look::missing];
                    if (missing.count == 0 || !takes_missing_as_null(type)) return;
                    notices.push_back(fmt::format(
                        "{}: {} in column {} is read as NULL{}", missing.place, missing.value, path,
                        missing.count == 1 ? "" : fmt::format(", with {} more like it", missing.count - 1)));
                  });
  }
}

void note_numbers_out_of_order(const std::vector<SourceFile>& files, Notices& notices) {
  constexpr const char* digits = "0123456789";
  for (std::size_t i = 1; i < files.size(); ++i) {
    const std::string& first = files[i - 1].name;
    const std::string& second = files[i].name;
    const std::size_t at = std::ranges::mismatch(first, second).in1 - first.begin();
    const std::size_t first_end = std::min(first.find_first_not_of(digits, at), first.size());
    const std::size_t second_end = std::min(second.find_first_not_of(digits, at), second.size());
    if (second_end == at || first_end <= second_end || first.substr(first_end) != second.substr(second_end)) continue;
    notices.push_back(
        fmt::format("{} counts as later than {}; pad the numbers with zeros if it is not", second, first));
    return;
  }
}

std::string describe_guess(const FileSettings& settings, const Shape& column, const Notices& reasons) {
  std::string guess = fmt::format("the type of {}.{} was guessed: {}", settings.name, column.name, list_some(reasons));
  if (guess.find("; to choose, ") != std::string::npos) return guess;
  return guess + "; to choose, " + settings.type_advice(column.name, likely_type(column));
}

void condense_notices(Notices& notices) {
  constexpr std::size_t most = 20;
  std::vector<std::string> remarks;
  std::map<std::string, std::vector<std::string>> places;
  for (const std::string& notice : notices) {
    const std::size_t colon = notice.find(": ");
    const std::string remark = colon == std::string::npos ? notice : notice.substr(colon);
    if (!places.contains(remark)) remarks.push_back(remark);
    places[remark].push_back(notice.substr(0, notice.size() - remark.size()));
  }
  notices.clear();
  for (const std::string& remark : remarks | std::views::take(most))
    notices.push_back(list_some(places[remark]) + remark);
  if (remarks.size() > most) notices.push_back(fmt::format("and {} more notices", remarks.size() - most));
}

std::string describe_skipped(const FileListing& listing) {
  return "skipped for the name, which starts with _ or has another format's extension: " + list_some(listing.skipped);
}

std::string list_some(const std::vector<std::string>& names) {
  constexpr std::size_t most = 3;
  if (names.size() <= most) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(names).first(most), ", "), names.size() - most);
}

}  // namespace lakelet
