#include "editing/reindexing.h"

#include "index/scratch_runs.h"
#include "table/key_index.h"
#include "table/table_scan.h"

namespace lakelet {

RunPtr reindex_rows(Workspace& workspace, const TableVersion& table) {
  ScratchWorkspace scratch(workspace);
  KeyWriter keys(scratch, table.schema);
  const Fields fields = table.schema->key_fields();
  scan_table(workspace, table, {.fields = fields}, [&](DataChunk& rows) { keys.add(rows, fields, 1); });
  const RunPtr run = keys.finish();

  IndexCursor old(workspace, table.keys, MergeRule::sum);
  IndexCursor fresh(scratch, run ? Index{run} : Index(), MergeRule::sum);
  RunWriter difference(*workspace.runs, workspace.tuning, KeyEnding::row_id, 1);
  for (old.scan_all(), fresh.scan_all(); old.valid() || fresh.valid();) {
    const int order = !old.valid() ? 1 : !fresh.valid() ? -1 : compare_bytes(old.entry().key, fresh.entry().key);
    const Weight weight = (order >= 0 ? fresh.entry().weight : 0) - (order <= 0 ? old.entry().weight : 0);
    if (weight != 0) difference.add({(order < 0 ? old : fresh).entry().key, {}, weight});
    if (order <= 0) old.next();
    if (order >= 0) fresh.next();
  }
  return difference.finish();
}

}  // namespace lakelet
