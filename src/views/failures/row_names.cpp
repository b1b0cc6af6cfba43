#include "views/failures/row_names.h"

#include "base/errors.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// More rows than these would not help to find the fault, and each may take a search.
constexpr std::size_t most_named_rows = 4;

NamedValues read_found_row(Session& session, const FoundRow& row, const Fields& fields) {
  const TableVersion& table = *row.trail.place->relation.table;
  RowIdSet only;
  only.add(row.identity[0].GetValue<RowId>());
  TableScan scan(session.workspace(), table.fragments, table.edits, {.fields = fields, .only = &only});
  NamedValues values;
  while (const std::unique_ptr<TableScan::Part> part = scan.next_part()) {
    while (DataChunk* rows = part->next()) {
      for (const Field& field : fields) values.emplace_back(field.name, rows->GetValue(values.size(), 0));
    }
  }
  invariant(values.size() == fields.size(), "a row that a scan gave is in its table");
  return values;
}

std::string name_table_row(Session& session, const FoundRow& row) {
  constexpr std::ptrdiff_t leading_columns = 4;
  const Relation& relation = row.trail.place->relation;
  const Schema& schema = *relation.table->schema;
  Fields fields = schema.pk.empty() ? schema.visible_fields() : schema.select(schema.pk);
  // A wide row is cut short. Its first columns tend to identify it, and those at fault must show too.
  std::stable_partition(fields.begin() + std::min(leading_columns, std::ssize(fields)), fields.end(),
                        [&](const Field& field) { return contains(row.trail.fields, field.id); });
  const Field* file = schema.find(std::string(file_column));
  if (file != nullptr) fields.push_back(*file);
  NamedValues values = read_found_row(session, row, fields);
  std::string place;
  if (file != nullptr) {
    place = fmt::format(" ({})", values.back().second.ToString());
    values.pop_back();
  }
  return fmt::format("the row of {} with {}{}", relation.name, describe_values(session.connection().context(), values),
                     place);
}

std::string name_row(Session& session, const FoundRow& row) {
  const RowPlace& place = *row.trail.place;
  if (place.kind == RowPlace::Kind::table) return name_table_row(session, row);
  NamedValues values;
  for (const std::string& name : place.names) values.emplace_back(name, row.identity.at(values.size() + 1));
  return fmt::format("the {} with {}", place.kind == RowPlace::Kind::group ? "group" : "row",
                     describe_values(session.connection().context(), values));
}

}  // namespace

std::string name_rows(Session& session, const std::vector<FoundRow>& rows) {
  std::vector<std::string> names;
  for (const FoundRow& row : rows | std::views::take(most_named_rows)) {
    const std::string name = (row.trail.is_windowed ? "the window of " : "") + name_row(session, row);
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return fmt::to_string(fmt::join(names, " and "));
}

std::vector<FoundRow> with_outer_rows(Session& session, const QueryRun& run, const std::vector<FoundRow>& rows) {
  std::vector<FoundRow> all;
  for (const FoundRow& row : rows | std::views::take(most_named_rows)) {
    std::vector<FoundRow> outer;
    if (row.trail.place->kind == RowPlace::Kind::outer) {
      const std::vector<FoundRow> found = ProbedQuery(session, run).find_outer_rows(row);
      outer = with_outer_rows(session, run, found);
    }
    if (outer.empty()) outer = {row};
    all.insert(all.end(), outer.begin(), outer.end());
  }
  return all;
}

std::vector<FoundRow> upstream_rows(Session& session, const std::vector<FoundRow>& rows) {
  std::vector<FoundRow> all;
  for (const FoundRow& row : rows) {
    const Relation& relation = row.trail.place->relation;
    if (!relation.view || row.trail.is_windowed || all.size() >= most_named_rows) continue;
    const Schema& schema = *relation.table->schema;
    const QueryRun run{{relation.name, relation.view->definition->settings}, relation.view->refreshed_at};
    const NamedValues values = read_found_row(session, row, schema.visible_fields());
    const std::vector<FoundRow> found =
        ProbedQuery(session, run).find_origins(values, names_of(schema, row.trail.fields));
    for (const FoundRow& origin : with_outer_rows(session, run, found)) {
      std::vector<FoundRow> further = upstream_rows(session, {origin});
      if (further.empty()) further = {origin};
      all.insert(all.end(), further.begin(), further.end());
    }
  }
  return all;
}

}  // namespace lakelet
