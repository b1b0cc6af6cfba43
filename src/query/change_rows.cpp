#include "query/change_rows.h"

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>

#include "catalog/history.h"
#include "columnar/casts/widening.h"
#include "columnar/row_collector.h"
#include "columnar/row_encoder.h"
#include "columnar/type_json.h"
#include "query/row_expressions.h"

namespace lakelet {
namespace {

// The rows are sorted by id and then by one of these. The first byte of the value says whether the filter passed.
constexpr std::uint8_t old_half = 0;
constexpr std::uint8_t new_half = 1;

[[noreturn]] void throw_altered(const std::string& table_name, const Field& field) {
  throw InvalidInputError(fmt::format("the column {} of {} was renamed, retyped or replaced between those versions",
                                      field.name, table_name),
                          "leave it out of the columns, or read the whole table again");
}

/// Pairs the halves of each row as they come in order.
class ChangeBuilder {
 public:
  ChangeBuilder(ClientContext& context, const Fields& fields) : rows_(context, fields) {}

  void add(const Entry& half) {
    const RowId id = row_id_of(half.key.substr(0, sizeof(RowId)));
    if (!old_.empty() && old_id_ != id) finish_delete();
    if (half.key.back() == old_half) {
      old_ = half.value;
      old_id_ = id;
    } else if (old_.empty()) {
      if (passed(half.value)) emit(half.value, id, "insert");
    } else {
      if (ByteView(old_).substr(1) != half.value.substr(1) && (passed(old_) || passed(half.value))) {
        emit(old_, id, "update_before");
        emit(half.value, id, "update_after");
      }
      old_.clear();
    }
  }

  BufferedRows finish() {
    if (!old_.empty()) finish_delete();
    return rows_.finish();
  }

 private:
  static bool passed(ByteView value) { return value.front() != 0; }

  void finish_delete() {
    if (passed(old_)) emit(old_, old_id_, "delete");
    old_.clear();
  }

  void emit(ByteView value, RowId id, std::string_view kind) {
    rest_.clear();
    encode_unsigned(id, rest_);
    rest_.append_byte(value_tag::string);
    rest_.append(kind);
    rest_.append_byte(value_tag::end);
    rows_.add(value.substr(1), rest_.view());
  }

  RowCollector rows_;
  ByteBuffer rest_;
  Bytes old_;
  RowId old_id_ = 0;
};

}  // namespace

TableHistory history_between(Log& log, const Snapshot& earlier, const Snapshot& later, const std::string& table_id) {
  const Relation& old = *earlier.find_by_id(table_id);
  const Relation& relation = *later.find_by_id(table_id);
  log.latest();
  auto found = table_history(log, old.table->changed, relation.table);
  const auto* gap = std::get_if<HistoryGap>(&found);
  if (gap != nullptr && (*gap == HistoryGap::not_an_ancestor || !later.includes(old.origin.changed))) {
    throw InvalidInputError(fmt::format("version {} of {} is not an ancestor of its version {}", old.table->version,
                                        relation.name, relation.table->version),
                            "give an earlier version from the same branch");
  }
  if (gap != nullptr && !is_retained(log, earlier)) {
    throw NotFoundError(fmt::format("version {} of {} has expired", old.table->version, relation.name),
                        "read the whole table again; a tag keeps a version from expiring");
  }
  TableHistory history =
      gap != nullptr ? TableHistory{{}, {}, relation.table, false} : std::get<TableHistory>(std::move(found));
  history.earlier = [table = old.table] { return table; };
  return history;
}

Fields comparable_columns(const std::string& table_name, const TableHistory& history,
                          const std::optional<std::vector<std::string>>& names) {
  const Schema& schema = *history.later->schema;
  const SchemaPtr earlier = history.earlier()->schema;
  Fields columns = names ? Fields() : schema.visible_fields();
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    const bool is_given_anyway = name == "_row_id" || name == "_change_kind";
    if (!is_given_anyway) columns.push_back(schema.named(name, table_name));
  }
  for (const Field& field : columns) {
    const Field* old = earlier->find(field.id) != nullptr ? earlier->find(field.id) : earlier->find(field.name);
    if (old == nullptr) continue;
    // A stand-in was no type that a reader could rely on.
    const bool keeps_type = (old->inference.untyped.empty() ? same_type : can_widen)(old->type, field.type);
    if (old->id != field.id || old->name != field.name || !keeps_type) throw_altered(table_name, field);
  }
  return columns;
}

Fields change_fields(Fields columns) {
  columns.push_back(row_id_field());
  columns.push_back({0, "_change_kind", LogicalType::VARCHAR, false});
  return columns;
}

BufferedRows read_changes(Connection& connection, const std::string& table_name, const TableHistory& history,
                          const Fields& columns, const std::optional<std::string>& filter) {
  ClientContext& context = connection.context();
  RowExpressions bound{.inputs = columns};
  if (filter) bound = bind_row_expressions(context, {table_name, history.later}, {*filter}, columns);
  const SchemaPtr earlier = history.earlier()->schema;
  for (const Field& field : bound.inputs) {
    const Field* old = earlier->find(field.id);
    if (old != nullptr && !can_widen(old->type, field.type)) throw_altered(table_name, field);
  }
  const ExpressionPtr predicate = filter ? duckdb::BoundCastExpression::AddCastToType(
                                               context, std::move(bound.expressions[0]), LogicalType::BOOLEAN)
                                         : make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(true));
  duckdb::ExpressionExecutor executor(context, *predicate);

  Workspace& workspace = connection.session().workspace();
  Sorter halves(workspace, MergeRule::sum);
  ByteBuffer key;
  ByteBuffer value;
  read_touched_rows(workspace, history, bound.inputs, [&](DataChunk& rows, Weight weight) {
    Vector outcome(LogicalType::BOOLEAN);
    executor.ExecuteExpression(rows, outcome);
    const bool* passes = flat_values<bool>(outcome, rows.size());
    const RowId* ids = row_ids_of(rows);
    const RowEncoder encoder(rows, columns.size(), Equality::exact);
    for (idx_t row = 0; row < rows.size(); ++row) {
      key.clear();
      key.append_big_endian(ids[row]);
      key.append_byte(weight < 0 ? old_half : new_half);
      value.clear();
      value.append_byte(!FlatVector::IsNull(outcome, row) && passes[row] ? 1 : 0);
      encoder.encode(row, value);
      halves.add({key.view(), value.view(), 1});
    }
  });
  ChangeBuilder changes(context, change_fields(columns));
  halves.drain([&](const Entry& half) { changes.add(half); });
  return changes.finish();
}

}  // namespace lakelet
