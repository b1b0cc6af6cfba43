#include "views/retirement/bound.h"

#include "plan/retirement/time_values.h"

namespace lakelet {
namespace {

BoundedColumn resolve_bound(const Snapshot& snapshot, const ArrivalBound& bound, const std::vector<ViewInput>& inputs) {
  if (bound.delay.count() < 0) {
    throw InvalidInputError("the delay is negative", "give how far behind the newest time a change may be, or 0");
  }
  std::optional<std::size_t> found;
  std::string column;
  std::vector<std::string> names;
  for (const ViewInput& input : inputs) {
    // In sales.orders.day, the table sales.orders comes before a table sales.
    const std::optional<std::string> rest = column_after(input.name, bound.column);
    if (rest && (!found || rest->size() < column.size())) {
      found = names.size();
      column = *rest;
    }
    names.push_back(input.name);
  }
  if (!found) {
    throw InvalidInputError(
        fmt::format("{} is not a column of a table whose changes the view reads", bound.column),
        names.empty() ? "leave arrives_within out: the view follows no table"
                      : fmt::format("write table.column, where the table is one of {}", fmt::join(names, ", ")));
  }
  const Field& field = snapshot.at(names[*found]).table->schema->named(column, names[*found]);
  if (!is_time(field.type)) {
    throw InvalidInputError(fmt::format("{} has the type {}, which is no time", bound.column, field.type.ToString()),
                            "name a DATE, TIMESTAMP or TIMESTAMPTZ column; a view in between can compute one");
  }
  return {*found, field};
}

}  // namespace

std::optional<BoundedColumn> find_bounded_column(const Snapshot& snapshot, const ViewSpecification& view,
                                                 const std::vector<ViewInput>& inputs) {
  if (!view.settings.arrives_within) return std::nullopt;
  return with_error_location(view.sql().origin + ": arrives_within",
                             [&] { return resolve_bound(snapshot, *view.settings.arrives_within, inputs); });
}

std::optional<std::chrono::microseconds> parse_delay(const std::string& text) {
  try {
    duckdb::interval_t delay{};
    if (!duckdb::Interval::FromString(text, delay) || delay.months != 0) return std::nullopt;
    return std::chrono::microseconds(duckdb::Interval::GetMicro(delay));
  } catch (const duckdb::Exception&) {
    return std::nullopt;
  }
}

}  // namespace lakelet
