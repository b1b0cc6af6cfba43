#include "views/view_change.h"

#include "query/session.h"
#include "table/row_difference.h"

namespace lakelet {
namespace {

Change write_difference(Workspace& workspace, WriteTarget view, const std::function<void(RowDifference&)>& fill) {
  ChangeWriter writer(workspace, std::move(view));
  RowDifference difference(workspace, writer);
  fill(difference);
  difference.finish();
  return writer.finish();
}

}  // namespace

Dataflow make_dataflow(Connection& connection, const Plan& plan, const InputChanges& inputs, std::vector<Index>& state,
                       FragmentShare* share) {
  Workspace& workspace = connection.session().workspace();
  const auto open_input = [&, share](const ScanNode& scan) { return inputs.open(workspace, scan, share); };
  return {plan, workspace, connection, open_input, inputs.rows(), inputs.is_build(), state};
}

Change run_plan(Dataflow& flow, WriteTarget view, const ChangeReader& old_rows) {
  return write_difference(flow.workspace, std::move(view), [&](RowDifference& difference) {
    if (old_rows) old_rows([&](DataChunk& rows, const Weight* /*weights*/) { difference.replace(rows); });
    if (!old_rows && flow.first_build) difference.replace_all();
    flow.run_root([&](DataChunk& rows, const Weight* weights) { difference.add(rows, weights); });
  });
}

Change run_query(Connection& connection, const SqlText& query, WriteTarget view) {
  return write_difference(connection.session().workspace(), std::move(view), [&](RowDifference& difference) {
    difference.replace_all();
    connection.start(query);
    while (DataChunk* rows = connection.fetch()) difference.add(*rows);
  });
}

bool apply_view_change(Session& session, Change change, ViewReport& report) {
  const ChangePtr added = session.writable_transaction().add_change(report.name, std::move(change));
  report.inserted += added->inserted();
  report.deleted += added->deleted;
  return !added->empty();
}

}  // namespace lakelet
