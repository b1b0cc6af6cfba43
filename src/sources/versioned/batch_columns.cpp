#include "sources/versioned/batch_columns.h"

#include <duckdb/common/type_visitor.hpp>

#include "columnar/casts/exact_cast.h"
#include "columnar/casts/widening.h"
#include "columnar/casts/wider_type.h"
#include "editing/column_growth.h"

namespace lakelet {
namespace {

Field* find_column(Fields& columns, const std::string& name) {
  const auto found =
      std::ranges::find_if(columns, [&](const Field& one) { return duckdb::StringUtil::CIEquals(one.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

/// Adds a column of the rows to those of the source, where another of the batch's streams may have put it already.
void add_column(Fields& columns, const Field& given) {
  if (Field* known = find_column(columns, given.name)) {
    *known = grown_column(*known, given, Growth::extend);
  } else {
    columns.push_back(new_column(given));
  }
}

/// Whether its type says nothing about some part of it, or only what these values need.
bool is_tentative(const Field& given) {
  return given.inference.has_open_scale || !given.inference.untyped.empty() ||
         duckdb::TypeVisitor::Contains(given.type, LogicalTypeId::SQLNULL);
}

/// Whether another type than the stored one is an accident of the values at hand.
bool follows_values(TypeOrigin origin, const LogicalType& given, const LogicalType& stored) {
  if (origin != TypeOrigin::frame) return origin == TypeOrigin::records;
  return (given.IsNumeric() && stored.IsNumeric()) || (given.IsNested() && stored.IsNested());
}

/// Widens each of `columns` that some number of the snapshot does not fit.
void widen_for_values(duckdb::ClientContext& context, const LazyRows& snapshot, const Fields& given, Fields& columns) {
  std::vector<std::pair<idx_t, Field*>> in_doubt;
  for (idx_t i = 0; i < given.size(); ++i) {
    Field* column = find_column(columns, given[i].name);
    if (column->type.IsNumeric() && given[i].type.IsNumeric() && !can_widen(given[i].type, column->type)) {
      in_doubt.emplace_back(i, column);
    }
  }
  if (in_doubt.empty()) return;
  ArrowReader reader(context, snapshot());
  while (DataChunk* rows = reader.next()) {
    for (const auto& [i, column] : in_doubt) {
      Vector cast(column->type);
      if (cast_exactly(context, rows->data[i], cast, rows->size()))
        column->type = *wider_type(column->type, given[i].type);
    }
  }
}

}  // namespace

std::optional<Fields> first_columns(BatchRows& rows) {
  Fields columns;
  if (const std::optional<Fields> stated = rows.stated_columns()) {
    for (const Field& column : *stated) columns.push_back(new_column(column));
    return columns;
  }
  for (const ArrowReader* reader : rows.readers()) {
    for (const Field& column : reader->fields()) add_column(columns, column);
  }
  return columns.empty() ? std::nullopt : std::optional(std::move(columns));
}

Fields later_columns(Session& session, const std::string& name, BatchRows& rows, bool is_whole,
                     std::vector<std::string>& notices) {
  const std::optional<Fields> stated = rows.stated_columns();
  Fields given = stated.value_or(Fields());
  // Changes are read with the recorded types, as records are.
  TypeOrigin origin = stated || is_whole ? TypeOrigin::stated : TypeOrigin::records;
  for (const ArrowReader* reader : stated ? std::vector<const ArrowReader*>() : rows.readers()) {
    given.insert(given.end(), reader->fields().begin(), reader->fields().end());
    if (rows.batch().snapshot && !is_whole) origin = reader->type_origin();
  }

  ColumnGrowth growth(session, name, Growth::extend);
  std::vector<bool> keeps_type;
  for (const Field& column : given) {
    const Field* stored = growth.schema().find(column.name);
    keeps_type.push_back(stored != nullptr &&
                         (is_tentative(column) || follows_values(origin, column.type, stored->type)));
    if (stored != nullptr && (keeps_type.back() || !stored->inference.untyped.empty())) growth.make_room_for(column);
  }
  const Schema grown = growth.schema();
  std::ranges::move(growth.finish(), std::back_inserter(notices));

  Fields columns = origin == TypeOrigin::records || given.empty() ? grown.fields : Fields();
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!keeps_type[i]) {
      stated ? columns.push_back(new_column(given[i])) : add_column(columns, given[i]);
    } else if (find_column(columns, given[i].name) == nullptr) {
      columns.push_back(*grown.find(given[i].name));
    }
  }
  if (rows.batch().snapshot && !stated && rows.readers().at(0)->type_origin() != TypeOrigin::stated) {
    widen_for_values(session.connection().context(), rows.batch().snapshot, given, columns);
  }
  return columns;
}

}  // namespace lakelet
