#include "pipeline/inspection.h"

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "index/sorter.h"
#include "pipeline/view_planning.h"
#include "plan/bound_query.h"
#include "plan/explanation.h"
#include "plan/stored_plan.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// The lake, with the view's inputs turned back to the versions that it has read.
SnapshotPtr snapshot_seen_by(Log& log, const Snapshot& snapshot, const View& view) {
  auto seen = std::make_shared<Snapshot>(snapshot);
  for (std::size_t i = 0; i < view.positions.size(); ++i) {
    const std::string& name = view.definition->inputs[i].name;
    seen->relations.insert_or_assign(name, relation_as_of(*log.snapshot_at({view.positions[i].version}), name));
  }
  return seen;
}

}  // namespace

Explanation explain_view(Session& session, const Relation& view) {
  const ViewDefinition& definition = *view.view->definition;
  Explanation explanation{view.name, definition.settings.query, definition.settings.refresh};
  for (const ViewInput& input : definition.inputs) {
    explanation.inputs.push_back({input.name, view.view->positions[explanation.inputs.size()].version});
  }
  use_settings_of(definition.settings, view.view->refreshed_at, session.connection());
  if (definition.plan && definition.engine == engine_version()) {
    const ByteBuffer bytes = session.workspace().staging.read(*definition.plan);
    explanation.operators = explain_plan(read_plan(session.connection().context(), bytes.view()), view.view->state);
    explanation.epsilon = 0;
    return explanation;
  }
  explanation.mode = RefreshMode::full;
  explanation.reason = definition.plan ? "another release of Lakelet planned it" : definition.full_reason;
  explanation.operators.push_back({0, "recompute", "", "runs the whole query, and stores the difference"});
  const BoundQuery query = bind_query(session.connection(), ViewSpecification{view.name, definition.settings}.sql());
  if (query.stability != Stability::unrepeatable && !query.rounds_by_order) explanation.epsilon = 0;
  return explanation;
}

BufferedRows find_wrong_rows(const DatabasePtr& database, const Snapshot& snapshot, const Relation& view) {
  Session session(database, snapshot_seen_by(database->log(), snapshot, *view.view));
  const ViewSettings& settings = view.view->definition->settings;
  Fields fields = view.table->schema->fields;
  Sorter sorter(session.workspace(), MergeRule::sum);
  ByteBuffer bytes;
  const auto count = [&](DataChunk& rows, Weight weight) {
    const RowEncoder encoder(rows, fields.size(), Equality::sql);
    for (idx_t row = 0; row < rows.size(); ++row) {
      bytes.clear();
      encoder.encode(row, bytes);
      sorter.add({bytes.view(), {}, weight});
    }
  };
  scan_table(session.workspace(), *view.table, {.fields = fields}, [&](DataChunk& rows) { count(rows, 1); });
  use_settings_of(settings, view.view->refreshed_at, session.connection());
  session.connection().start(ViewSpecification{view.name, settings}.sql());
  while (DataChunk* rows = session.connection().fetch()) count(*rows, -1);

  fields.push_back({0, "_weight", LogicalType::BIGINT});
  BufferedRows wrong = make_buffered_rows(session.connection().context(), fields);
  RowBuffer buffer(types_of(fields));
  sorter.drain([&](const Entry& entry) {
    bytes.clear();
    encode_signed(entry.weight, bytes);
    buffer.add(entry.key, bytes.view());
    if (buffer.full()) wrong.rows->Append(buffer.decode());
  });
  wrong.rows->Append(buffer.decode());
  return wrong;
}

}  // namespace lakelet
