#include "sources/versioned/batch_columns.h"

#include <duckdb/common/type_visitor.hpp>

#include "columnar/casts/exact_cast.h"
#include "columnar/casts/widening.h"
#include "editing/column_growth.h"

namespace lakelet {
namespace {

Field* find_column(Fields& columns, const std::string& name) {
  const auto found =
      std::ranges::find_if(columns, [&](const Field& one) { return StringUtil::CIEquals(one.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

/// The columns that a batch brings: those that it states, or else those of each of its streams, which may overlap.
struct GivenColumns {
  explicit GivenColumns(BatchRows& rows) {
    if (std::optional<Fields> stated = rows.stated_columns()) {
      fields = std::move(*stated);
      are_stated = true;
      return;
    }
    for (const ArrowReader* reader : rows.readers()) std::ranges::copy(reader->fields(), std::back_inserter(fields));
  }

  /// Adds one of `fields` to `columns`, or grows the column that is there already. A name that is stated twice is added
  /// twice, so that the schema refuses it.
  void add_to(Fields& columns, const Field& given) const {
    if (Field* known = are_stated ? nullptr : find_column(columns, given.name)) {
      *known = grown_column(*known, given, Growth::extend);
    } else {
      columns.push_back(new_column(given));
    }
  }

  Fields fields;
  bool are_stated = false;
};

/// Whether the table's type counts for more than the batch's, because that only follows from the values at hand.
bool prefers_stored_type(TypeOrigin origin, const Field& given, const LogicalType& stored) {
  const bool is_tentative = given.inference.has_open_scale || !given.inference.untyped.empty() ||
                            duckdb::TypeVisitor::Contains(given.type, LogicalTypeId::SQLNULL);
  const bool is_same_kind =
      (given.type.IsNumeric() && stored.IsNumeric()) || (given.type.IsNested() && stored.IsNested());
  return is_tentative || origin == TypeOrigin::records || (origin == TypeOrigin::frame && is_same_kind);
}

/// Widens each of `columns` that some number of the snapshot does not fit.
void widen_for_values(ClientContext& context, const LazyRows& snapshot, const Fields& given, Fields& columns) {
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

std::optional<Fields> columns_for_new_table(BatchRows& rows) {
  const GivenColumns given(rows);
  if (!given.are_stated && given.fields.empty()) return std::nullopt;
  Fields columns;
  for (const Field& column : given.fields) given.add_to(columns, column);
  return columns;
}

Fields evolve_columns(Session& session, const std::string& name, BatchRows& rows, bool is_whole,
                      std::vector<std::string>& notices) {
  const GivenColumns given(rows);
  const LazyRows& snapshot = rows.batch().snapshot;
  const TypeOrigin rows_origin = given.are_stated ? TypeOrigin::stated
                                 : snapshot       ? rows.readers().at(0)->type_origin()
                                                  : TypeOrigin::records;
  // When the source is read from its beginning, its columns are taken as they come.
  const TypeOrigin origin = is_whole ? TypeOrigin::stated : rows_origin;

  // First the table grows: the types that stay get the batch's new fields, and stand-ins get their first real type.
  ColumnGrowth growth(session, name, Growth::extend);
  std::vector<bool> keeps_stored_type;
  for (const Field& column : given.fields) {
    const Field* stored = growth.schema().find(column.name);
    const bool keeps = stored != nullptr && prefers_stored_type(origin, column, stored->type);
    if (keeps || (stored != nullptr && !stored->inference.untyped.empty())) growth.make_room_for(column);
    keeps_stored_type.push_back(keeps);
  }
  const Schema grown = growth.schema();
  std::ranges::move(growth.finish(), std::back_inserter(notices));

  // Then the columns are listed. Records, and so changes too, need not mention every column, so they drop none.
  Fields columns = origin == TypeOrigin::records || given.fields.empty() ? grown.fields : Fields();
  for (std::size_t i = 0; i < given.fields.size(); ++i) {
    const Field& column = given.fields[i];
    if (!keeps_stored_type[i]) {
      given.add_to(columns, column);
    } else if (find_column(columns, column.name) == nullptr) {
      columns.push_back(*grown.find(column.name));
    }
  }
  if (snapshot && rows_origin != TypeOrigin::stated) {
    widen_for_values(session.connection().context(), snapshot, given.fields, columns);
  }
  return columns;
}

}  // namespace lakelet
