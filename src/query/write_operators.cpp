#include "query/write_operators.h"

#include <duckdb/execution/operator/projection/physical_projection.hpp>
#include <duckdb/planner/operator/logical_create_table.hpp>
#include <duckdb/planner/operator/logical_delete.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <duckdb/planner/operator/logical_update.hpp>

#include "base/concurrency/cancellable_lock.h"
#include "query/definitions.h"
#include "query/returning.h"
#include "query/task_scope.h"

namespace lakelet {
namespace {

using duckdb::PhysicalOperator;
using duckdb::PhysicalPlanGenerator;

class WriteOperator final : public PhysicalOperator {
 public:
  WriteOperator(duckdb::PhysicalPlan& physical_plan, WritePlan plan, PhysicalOperator& rows)
      : PhysicalOperator(physical_plan, duckdb::PhysicalOperatorType::EXTENSION,
                         plan.returned.empty() ? Types{LogicalType::BIGINT} : plan.returned, 1),
        plan_(std::move(plan)) {
    children.push_back(rows);
  }

  std::string GetName() const override { return plan_.name; }
  bool IsSource() const override { return true; }
  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return !plan_.keeps_order; }
  bool SinkOrderDependent() const override { return plan_.keeps_order; }

  duckdb::unique_ptr<duckdb::GlobalSinkState> GetGlobalSinkState(ClientContext& context) const override {
    auto state = make_uniq<State>(Connection::of(context), plan_.forget);
    Session& session = state->connection.session();
    run_query_task(state->connection, [&] {
      state->writer.emplace(session.workspace(), user_write_target(session, plan_.start(session)));
      if (plan_.returned.empty()) return;
      const TablePtr& table = state->writer->target().table;
      const bool with_action = types.size() > table->schema->visible_fields().size();
      state->returned.emplace(session.workspace(), table, with_action);
    });
    return state;
  }

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& context, DataChunk& rows,
                              duckdb::OperatorSinkInput& input) const override {
    auto& state = input.global_state.Cast<State>();
    run_query_task(state.connection, [&] {
      const CancellableLock lock(state.mutex);
      plan_.write(context.client, *state.writer, rows);
      if (state.returned && plan_.inserts_input) state.returned->add_inserted(rows);
    });
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkFinalizeType Finalize(duckdb::Pipeline& /*pipeline*/, duckdb::Event& /*event*/,
                                    ClientContext& /*context*/,
                                    duckdb::OperatorSinkFinalizeInput& input) const override {
    auto& state = input.global_state.Cast<State>();
    const ChangePtr change = run_query_task(state.connection, [&] {
      RowIdSet unchanged = plan_.finish ? plan_.finish() : RowIdSet();
      state.rows = unchanged.size();
      state.writer->offer_keys(state.connection.exchange_found_keys(nullptr));
      Change written = state.writer->finish();
      if (state.returned) state.returned->add_change(written, std::move(unchanged));
      if (plan_.claims_new_rows && !written.added.empty()) written.claim.emplace();
      return state.connection.session().writable_transaction().add_change(state.writer->target().name,
                                                                          std::move(written));
    });
    state.rows += change->inserted() + change->deleted + change->patched;
    state.writer.reset();
    return duckdb::SinkFinalizeType::READY;
  }

 protected:
  duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext& /*context*/, DataChunk& out,
                                           duckdb::OperatorSourceInput& /*input*/) const override {
    auto& state = sink_state->Cast<State>();
    if (state.returned) {
      return state.returned->next(out) ? duckdb::SourceResultType::HAVE_MORE_OUTPUT
                                       : duckdb::SourceResultType::FINISHED;
    }
    out.SetValue(0, 0, duckdb::Value::BIGINT(static_cast<std::int64_t>(state.rows)));
    out.SetCardinality(1);
    return duckdb::SourceResultType::FINISHED;
  }

 private:
  struct State final : duckdb::GlobalSinkState {
    State(Connection& owner, std::function<void()> on_end) : connection(owner), forget(std::move(on_end)) {}
    ~State() override {
      if (forget) forget();
    }

    Connection& connection;
    std::function<void()> forget;
    std::mutex mutex;
    std::optional<ChangeWriter> writer;
    std::uint64_t rows = 0;
    std::optional<ReturnedRows> returned;
  };

  WritePlan plan_;
};

void insert_chunk(ClientContext& /*context*/, ChangeWriter& writer, DataChunk& rows) { writer.insert(rows); }

}  // namespace

const LakeTable& target_of(const duckdb::TableCatalogEntry& entry) {
  const auto* table = dynamic_cast<const LakeTable*>(&entry);
  if (table == nullptr || table->pinned()) {
    throw InvalidInputError(fmt::format("{} can only be read here", entry.name), "write to a table of the lake");
  }
  return *table;
}

std::function<std::string(Session&)> existing_table(const LakeTable& table) {
  return [name = table.relation().name](Session& /*session*/) { return name; };
}

PhysicalOperator& plan_write(PhysicalPlanGenerator& planner, WritePlan plan, PhysicalOperator& rows) {
  return planner.Make<WriteOperator>(std::move(plan), rows);
}

PhysicalOperator& plan_create_table_as(PhysicalPlanGenerator& planner, duckdb::LogicalCreateTable& statement,
                                       PhysicalOperator& rows) {
  const std::shared_ptr<duckdb::BoundCreateTableInfo> info(statement.info.release());
  const auto create = [info, schema = statement.schema.name](Session& session) {
    create_table(session, schema, info->Base());
    return QualifiedName{schema, info->Base().table}.text();
  };
  return plan_write(planner, {"CREATE_TABLE_AS", true, create, insert_chunk}, rows);
}

PhysicalOperator& plan_insert(PhysicalPlanGenerator& planner, duckdb::LogicalInsert& statement,
                              PhysicalOperator& rows) {
  const LakeTable& table = target_of(statement.table);
  PhysicalOperator& complete =
      statement.column_index_map.empty() ? rows : planner.ResolveDefaultsProjection(statement, rows);
  WritePlan plan{"INSERT", true, existing_table(table), insert_chunk};
  plan.returned = returned_by(statement);
  plan.inserts_input = true;
  return plan_write(planner, std::move(plan), complete);
}

PhysicalOperator& plan_delete(PhysicalPlanGenerator& planner, duckdb::LogicalDelete& statement,
                              PhysicalOperator& rows) {
  const LakeTable& table = target_of(statement.table);
  const idx_t column = statement.expressions.at(0)->Cast<duckdb::BoundReferenceExpression>().index;
  const auto erase = [column](ClientContext& /*context*/, ChangeWriter& writer, DataChunk& chunk) {
    writer.erase(flat_values<RowId>(chunk.data[column], chunk.size()), chunk.size());
  };
  WritePlan plan{"DELETE", false, existing_table(table), erase};
  plan.returned = returned_by(statement);
  return plan_write(planner, std::move(plan), rows);
}

PhysicalOperator& plan_update(PhysicalPlanGenerator& planner, duckdb::LogicalUpdate& statement,
                              PhysicalOperator& rows) {
  const LakeTable& table = target_of(statement.table);
  Fields fields;
  duckdb::vector<ExpressionPtr> values;
  for (idx_t i = 0; i < statement.columns.size(); ++i) {
    const idx_t column = statement.columns[i].index;
    fields.push_back(*table.field(column));
    const bool is_default = statement.expressions[i]->GetExpressionType() == ExpressionType::VALUE_DEFAULT;
    values.push_back(std::move(is_default ? statement.bound_defaults[column] : statement.expressions[i]));
  }
  values.push_back(make_uniq<duckdb::BoundReferenceExpression>(row_id_field().type, rows.types.size() - 1));
  PhysicalOperator& patches = planner.Make<duckdb::PhysicalProjection>(types_of(with_row_id(fields)), std::move(values),
                                                                       rows.estimated_cardinality);
  patches.children.push_back(rows);
  const auto patch = [fields](ClientContext& /*context*/, ChangeWriter& writer, DataChunk& chunk) {
    writer.patch(fields, chunk);
  };
  WritePlan plan{"UPDATE", false, existing_table(table), patch};
  plan.returned = returned_by(statement);
  return plan_write(planner, std::move(plan), patches);
}

}  // namespace lakelet
