#include "query/merge_operator.h"

#include <duckdb/execution/operator/join/physical_comparison_join.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_merge_into.hpp>

#include "query/session.h"
#include "query/upsert_planning.h"
#include "query/write_operators.h"
#include "table/row_pairing.h"

namespace lakelet {
namespace {

using ActionKind = duckdb::MergeActionType;
using MatchKind = duckdb::MergeActionCondition;

struct MergeAction {
  ActionKind kind;
  /// Null if the action has no condition.
  ExpressionPtr condition;
  /// The fields that an update sets.
  Fields fields{};
  /// The values of those fields, or of an inserted row, or the text of an error.
  duckdb::vector<ExpressionPtr> values{};
};

MergeAction make_action(duckdb::BoundMergeIntoAction& bound, duckdb::LogicalMergeInto& statement,
                        const LakeTable& table) {
  MergeAction action{bound.action_type, std::move(bound.condition)};
  const auto value_for = [&](idx_t column, idx_t given) {
    const bool is_default = given == duckdb::DConstants::INVALID_INDEX ||
                            bound.expressions[given]->GetExpressionType() == ExpressionType::VALUE_DEFAULT;
    return (is_default ? statement.bound_defaults[column] : bound.expressions[given])->Copy();
  };
  if (action.kind == ActionKind::MERGE_UPDATE) {
    for (idx_t i = 0; i < bound.columns.size(); ++i) {
      action.fields.push_back(*table.field(bound.columns[i].index));
      action.values.push_back(value_for(bound.columns[i].index, i));
    }
  } else if (action.kind == ActionKind::MERGE_INSERT) {
    for (idx_t column = 0; column < table.GetColumns().PhysicalColumnCount(); ++column) {
      const auto& places = bound.column_index_map;
      action.values.push_back(value_for(column, places.empty() ? column : places[duckdb::PhysicalIndex(column)]));
    }
  } else {
    action.values = std::move(bound.expressions);
  }
  return action;
}

class MergeActions {
 public:
  MergeActions(duckdb::LogicalMergeInto& statement, const LakeTable& table)
      : row_id_column_(statement.row_id_start), source_marker_(statement.source_marker) {
    for (auto& [match, actions] : statement.actions) {
      for (auto& bound : actions) actions_[match].push_back(make_action(*bound, statement, table));
    }
  }

  bool acts_on(MatchKind match) const { return actions_.contains(match); }
  /// The rows that an update with no column to set has met, as in a table of only keys.
  const RowIdSet& untouched_rows() const { return untouched_rows_; }
  void forget() { untouched_rows_ = RowIdSet(); }

  /// Each row takes the first action of its kind of match whose condition it meets.
  void write(ClientContext& context, ChangeWriter& writer, DataChunk& rows) {
    rows.data[row_id_column_].Flatten(rows.size());
    if (source_marker_.IsValid()) rows.data[source_marker_.GetIndex()].Flatten(rows.size());
    for (const auto& [match, actions] : actions_) {
      SelectionVector picked(rows.size());
      idx_t count = 0;
      for (idx_t row = 0; row < rows.size(); ++row) {
        if (match_of(rows, row) == match) picked.set_index(count++, row);
      }
      BorrowedChunk remaining(rows, rows.ColumnCount());
      remaining.Slice(picked, count);
      for (auto action = actions.begin(); action != actions.end() && remaining.size() != 0; ++action) {
        BorrowedChunk taken(remaining, remaining.ColumnCount());
        split(context, *action, taken, remaining);
        if (taken.size() != 0) apply(context, *action, writer, taken);
      }
    }
  }

 private:
  MatchKind match_of(DataChunk& rows, idx_t row) const {
    if (source_marker_.IsValid() && FlatVector::IsNull(rows.data[source_marker_.GetIndex()], row)) {
      return MatchKind::WHEN_NOT_MATCHED_BY_SOURCE;
    }
    return FlatVector::IsNull(rows.data[row_id_column_], row) ? MatchKind::WHEN_NOT_MATCHED_BY_TARGET
                                                              : MatchKind::WHEN_MATCHED;
  }

  static void split(ClientContext& context, const MergeAction& action, DataChunk& taken, DataChunk& remaining) {
    if (!action.condition) {
      remaining.SetCardinality(0);
      return;
    }
    SelectionVector passed(taken.size());
    SelectionVector failed(taken.size());
    const idx_t count = duckdb::ExpressionExecutor(context, *action.condition)
                            .SelectExpression(taken, &passed, &failed, nullptr, taken.size());
    remaining.Slice(failed, taken.size() - count);
    taken.Slice(passed, count);
  }

  void apply(ClientContext& context, const MergeAction& action, ChangeWriter& writer, DataChunk& rows) {
    if (action.kind == ActionKind::MERGE_DO_NOTHING) return;
    if (action.kind == ActionKind::MERGE_UPDATE && action.fields.empty()) {
      untouched_rows_.add_all({flat_values<RowId>(rows.data[row_id_column_], rows.size()), rows.size()});
      return;
    }
    BorrowedChunk values(rows.size());
    for (const ExpressionPtr& value : action.values) {
      duckdb::ExpressionExecutor(context, *value).ExecuteExpression(rows, values.data.emplace_back(value->return_type));
    }
    if (action.kind == ActionKind::MERGE_ERROR) {
      throw InvalidInputError(fmt::format("MERGE INTO {} reached its ERROR action{}", writer.target().name,
                                          values.data.empty() ? "" : ": " + values.GetValue(0, 0).ToString()),
                              "fix the rows that meet its condition");
    }
    if (action.kind == ActionKind::MERGE_INSERT) {
      writer.insert(values);
      return;
    }
    const std::uint64_t edited = writer.edited();
    values.add(rows.data[row_id_column_]);
    if (action.kind == ActionKind::MERGE_UPDATE) {
      writer.patch(action.fields, values);
    } else {
      writer.erase(row_ids_of(values), values.size());
    }
    if (writer.edited() - edited == rows.size()) return;
    throw InvalidInputError(fmt::format("several rows of the source match one row of {}", writer.target().name),
                            "remove the duplicate keys from the source, as with DISTINCT ON");
  }

  idx_t row_id_column_;
  duckdb::optional_idx source_marker_;
  std::map<MatchKind, std::vector<MergeAction>> actions_;
  RowIdSet untouched_rows_;
};

/// The places of the columns that the actions read.
std::set<idx_t> columns_read_by(duckdb::LogicalMergeInto& statement) {
  std::set<idx_t> columns;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(statement, [&](ExpressionPtr* expression) {
    duckdb::ExpressionIterator::VisitExpression<duckdb::BoundReferenceExpression>(
        **expression, [&](const auto& column) { columns.insert(column.index); });
  });
  return columns;
}

/// INSERT ... ON CONFLICT, whose rows come without their partners. upsert_planning.h tells which columns they have.
class Upsert {
 public:
  Upsert(duckdb::LogicalMergeInto& statement, const LakeTable& table, const Types& input)
      : schema_(table.relation().table->schema),
        key_(key_of_upsert(statement, *schema_)),
        types_(input.begin(), input.end() - std::ssize(key_) - std::ssize(schema_->fields) - 1),
        read_(fields_read_by(statement)),
        merge_(statement, table) {
    for (idx_t column = statement.row_id_start + 1; column < input.size(); ++column) key_columns_.push_back(column);
  }

  void add(ClientContext& context, ChangeWriter& writer, DataChunk& rows) {
    if (!pairing_) start(context, writer);
    pairing_->add(rows, key_columns_);
  }

  RowIdSet finish() {
    if (pairing_) pairing_->finish();
    pairing_.reset();
    return merge_.untouched_rows();
  }

  void forget() {
    pairing_.reset();
    merge_.forget();
  }

 private:
  Fields fields_read_by(duckdb::LogicalMergeInto& statement) const {
    Fields fields;
    for (const idx_t column : columns_read_by(statement)) {
      if (column < types_.size() || column == statement.row_id_start) continue;
      fields.push_back(schema_->fields.at(column - types_.size()));
    }
    return fields;
  }

  void start(ClientContext& context, ChangeWriter& writer) {
    PairingRequest request{.key = key_, .types = types_, .keeps_first = true, .read = read_};
    request.unpaired = [&](DataChunk& given) { write(context, writer, given, nullptr); };
    if (merge_.acts_on(MatchKind::WHEN_MATCHED)) {
      request.paired = [&](DataChunk& given, DataChunk& stored) { write(context, writer, given, &stored); };
    }
    pairing_.emplace(Connection::of(context).session().workspace(), *writer.target().table, std::move(request));
  }

  /// Lays the rows out as a left join would, with NULL for what was not read.
  void write(ClientContext& context, ChangeWriter& writer, DataChunk& given, DataChunk* stored) {
    BorrowedChunk joined(given, types_.size());
    idx_t next = 0;
    for (const Field& field : with_row_id(schema_->fields)) {
      if (stored != nullptr && field.id == (next < read_.size() ? read_[next].id : row_id_field().id)) {
        joined.add(stored->data[next++]);
      } else {
        joined.data.emplace_back(duckdb::Value(field.type));
      }
    }
    merge_.write(context, writer, joined);
  }

  SchemaPtr schema_;
  FieldIds key_;
  /// The types of the new rows' own columns.
  Types types_;
  /// The table's fields that the actions read, in its order. They are found before `merge_` takes the actions.
  Fields read_;
  MergeActions merge_;
  std::vector<idx_t> key_columns_;
  std::optional<RowPairing> pairing_;
};

WritePlan plan_upsert(duckdb::LogicalMergeInto& statement, const LakeTable& table, const Types& input) {
  const auto upsert = std::make_shared<Upsert>(statement, table, input);
  // The order decides which of several rows with one key counts.
  return {.name = "UPSERT",
          .keeps_order = true,
          .start = existing_table(table),
          .write = [upsert](auto&... arguments) { upsert->add(arguments...); },
          .finish = [upsert] { return upsert->finish(); },
          .forget = [upsert] { upsert->forget(); },
          .returned = returned_by(statement)};
}

/// Whether rows pair by the primary key, whose index then notices a concurrent insert by itself.
bool pairs_by_key(const duckdb::PhysicalOperator& rows, const Schema& schema) {
  if (rows.type == duckdb::PhysicalOperatorType::PROJECTION) return pairs_by_key(rows.children[0], schema);
  if (rows.type != duckdb::PhysicalOperatorType::HASH_JOIN || schema.unique_key().empty()) return false;
  const auto& conditions = rows.Cast<duckdb::PhysicalComparisonJoin>().conditions;
  return std::ranges::all_of(schema.select(schema.pk), [&](const Field& field) {
    const auto is_it = [&](const ExpressionPtr& side) { return StringUtil::CIEquals(side->GetAlias(), field.name); };
    return std::ranges::any_of(conditions, [&](const duckdb::JoinCondition& condition) {
      return condition.comparison == ExpressionType::COMPARE_EQUAL && is_it(condition.left) && is_it(condition.right);
    });
  });
}

}  // namespace

duckdb::PhysicalOperator& plan_merge(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalMergeInto& statement,
                                     duckdb::PhysicalOperator& rows) {
  const LakeTable& table = target_of(statement.table);
  if (!key_of_upsert(statement, *table.relation().table->schema).empty()) {
    return plan_write(planner, plan_upsert(statement, table, rows.types), rows);
  }
  const bool is_keyed = pairs_by_key(rows, *table.relation().table->schema);
  const auto merge = std::make_shared<MergeActions>(statement, table);
  WritePlan plan{.name = "MERGE_INTO",
                 .keeps_order = false,
                 .start = existing_table(table),
                 .write = [merge](auto&... arguments) { merge->write(arguments...); },
                 .claims_new_rows = !is_keyed,
                 .finish = [merge] { return merge->untouched_rows(); },
                 .forget = [merge] { merge->forget(); },
                 .returned = returned_by(statement)};
  return plan_write(planner, std::move(plan), rows);
}

}  // namespace lakelet
