#include "python/reports.h"

#include "python/arguments.h"
#include "python/gil.h"
#include "python/sink_protocol.h"

namespace lakelet::python {
namespace {

nb::dict item_fields(const SourceReport& source) {
  nb::dict fields;
  fields["name"] = source.name;
  fields["inserted"] = source.inserted;
  fields["deleted"] = source.deleted;
  fields["new_files"] = to_texts(source.new_files);
  fields["edited_files"] = to_texts(source.edited_files);
  fields["removed_files"] = to_texts(source.removed_files);
  fields["notices"] = to_texts(source.notices);
  fields["seconds"] = source.seconds;
  fields["start"] = source.start;
  fields["end"] = source.end;
  fields["kind"] = source.kind;
  fields["trusted"] = source.trusted;
  fields["fallback"] = source.fallback;
  fields["proved"] = to_texts(source.proved);
  fields["checked"] = to_texts(source.checked);
  fields["detached"] = source.detached;
  return fields;
}

nb::dict item_fields(const Difference& difference) {
  nb::dict fields;
  fields["name"] = difference.name;
  fields["kind"] = difference.kind;
  fields["status"] = to_string(difference.status);
  fields["only_here"] = difference.only_here;
  fields["only_there"] = difference.only_there;
  fields["definition_changed"] = difference.definition_changed;
  fields["columns_only_here"] = difference.columns_only_here;
  fields["columns_only_there"] = difference.columns_only_there;
  fields["retyped_columns"] = difference.retyped_columns;
  return fields;
}

template <class Item>
nb::list fields_of_each(const std::vector<Item>& items);

nb::dict item_fields(const TaskReport& task) {
  nb::dict fields;
  fields["stage"] = task.stage;
  fields["number"] = task.number;
  fields["rows_read"] = task.rows_read;
  fields["seconds"] = task.seconds;
  return fields;
}

nb::dict item_fields(const ExplainedShard& shard) {
  nb::dict fields;
  fields["partitioned_bytes"] = shard.partitioned_bytes;
  fields["replicated_bytes"] = shard.replicated_bytes;
  return fields;
}

nb::dict item_fields(const ViewReport& view) {
  nb::dict fields;
  fields["name"] = view.name;
  fields["mode"] = to_string(view.mode);
  fields["reason"] = view.reason;
  fields["inserted"] = view.inserted;
  fields["deleted"] = view.deleted;
  fields["rows_read"] = view.rows_read;
  fields["seconds"] = view.seconds;
  fields["tasks"] = fields_of_each(view.tasks);
  fields["notices"] = view.notices;
  return fields;
}

nb::dict item_fields(const CheckReport& check) {
  nb::dict fields;
  fields["name"] = to_text(check.name);
  fields["on_fail"] = to_string(check.on_fail);
  fields["failing_rows"] = check.failing_rows;
  fields["rows_read"] = check.rows_read;
  return fields;
}

nb::dict item_fields(const ExplainedOperator& explained) {
  nb::dict fields;
  fields["depth"] = explained.depth;
  fields["kind"] = explained.kind;
  fields["detail"] = explained.detail;
  fields["strategy"] = explained.strategy;
  fields["state_rows"] = explained.state_rows;
  fields["state_bytes"] = explained.state_bytes;
  fields["placement"] = explained.placement;
  return fields;
}

nb::dict item_fields(const FragmentChanges& changes) {
  nb::dict fields;
  fields["path"] = to_path(changes.path);
  fields["appended"] = changes.appended;
  fields["carried"] = changes.carried;
  fields["patched"] = changes.patched;
  fields["deleted"] = changes.deleted;
  return fields;
}

nb::dict item_fields(const CommitInfo& commit) {
  nb::dict fields;
  fields["version"] = commit.version;
  fields["time"] = commit.time.time_since_epoch().count();
  fields["operation"] = commit.operation;
  fields["message"] = commit.message;
  fields["tables"] = commit.tables;
  return fields;
}

nb::dict item_fields(const TableSnapshot& snapshot) {
  nb::dict fields;
  fields["version"] = snapshot.version;
  fields["timestamp"] = snapshot.timestamp.time_since_epoch().count();
  fields["operation"] = snapshot.operation;
  fields["row_count"] = snapshot.row_count;
  return fields;
}

nb::dict item_fields(const ViewStatus& status) {
  nb::dict fields;
  fields["name"] = status.name;
  fields["stale"] = status.stale;
  fields["behind"] = status.behind;
  fields["reason"] = status.reason;
  nb::dict unchecked;
  for (const auto& [name, why] : status.unchecked) unchecked[to_text(name)] = to_text(why);
  fields["unchecked"] = unchecked;
  fields["broken"] = status.broken ? nb::object(to_text(*status.broken)) : nb::none();
  return fields;
}

template <class Item>
nb::list fields_of_each(const std::vector<Item>& items) {
  nb::list list;
  for (const Item& item : items) list.append(item_fields(item));
  return list;
}

}  // namespace

nb::dict to_fields(const Report& report) {
  nb::dict fields;
  fields["version"] = report.version;
  fields["sources"] = fields_of_each(report.sources);
  fields["views"] = fields_of_each(report.views);
  fields["checks"] = fields_of_each(report.checks);
  fields["dropped"] = report.dropped;
  nb::list writes;
  for (const SinkWrite& write : report.writes) writes.append(to_python(write));
  fields["writes"] = writes;
  fields["detached_sinks"] = report.detached_sinks;
  fields["notices"] = report.notices;
  fields["_text"] = to_text(to_string(report));
  return fields;
}

nb::dict to_fields(const Explanation& explanation) {
  nb::dict inputs;
  for (const ExplainedInput& input : explanation.inputs) inputs[to_text(input.name)] = input.version;
  nb::dict fields;
  fields["name"] = explanation.name;
  fields["query"] = explanation.query;
  fields["refresh"] = to_string(explanation.refresh);
  fields["mode"] = to_string(explanation.mode);
  fields["reason"] = explanation.reason;
  fields["operators"] = fields_of_each(explanation.operators);
  fields["inputs"] = inputs;
  fields["epsilon"] = explanation.epsilon;
  fields["shard_by"] = explanation.shard_by;
  fields["partitioned"] = explanation.partitioned;
  fields["replicated"] = explanation.replicated;
  fields["shards"] = fields_of_each(explanation.shards);
  fields["notices"] = explanation.notices;
  fields["_text"] = to_text(to_string(explanation));
  return fields;
}

nb::dict to_fields(const Verification& verification) {
  nb::dict differences;
  nb::dict skipped;
  nb::dict ties;
  for (const ViewVerification& view : verification.views) {
    if (view.differences) differences[to_text(view.name)] = hold(*view.differences);
    if (view.skipped) skipped[to_text(view.name)] = *view.skipped;
    if (view.tied_rows != 0) ties[to_text(view.name)] = view.tied_rows;
  }
  nb::dict fields;
  fields["ok"] = verification.ok();
  fields["differences"] = differences;
  fields["skipped"] = skipped;
  fields["ties"] = ties;
  fields["_text"] = to_text(to_string(verification));
  return fields;
}

nb::dict to_fields(const StorageUse& use) {
  nb::dict fields;
  fields["total_bytes"] = use.total_bytes();
  fields["objects"] = use.objects;
  fields["table_bytes"] = use.table_bytes;
  fields["state_bytes"] = use.state_bytes;
  fields["history_bytes"] = use.history_bytes;
  fields["log_bytes"] = use.log_bytes;
  fields["garbage_bytes"] = use.garbage_bytes;
  fields["unsorted_bytes"] = use.unsorted_bytes;
  fields["other_bytes"] = use.other_bytes;
  return fields;
}

nb::dict to_fields(const StoreCounts& counts) {
  nb::dict fields;
  fields["reads"] = counts.reads;
  fields["bytes_read"] = counts.bytes_read;
  fields["writes"] = counts.writes;
  fields["bytes_written"] = counts.bytes_written;
  return fields;
}

nb::dict to_fields(const Collected& counts) {
  nb::dict fields;
  fields["data"] = counts.data;
  fields["blobs"] = counts.blobs;
  fields["records"] = counts.records;
  fields["checkpoints"] = counts.checkpoints;
  fields["leftovers"] = counts.leftovers;
  return fields;
}

nb::dict to_fields(const ChangePlan& plan) {
  nb::dict fields;
  fields["kept"] = fields_of_each(plan.kept);
  fields["added"] = fields_of_each(plan.added);
  fields["removed"] = fields_of_each(plan.removed);
  return fields;
}

nb::dict to_fields(const RollbackReport& report) {
  nb::list writes;
  for (const SinkWrite& write : report.writes) writes.append(to_python(write));
  nb::dict fields;
  fields["version"] = report.version;
  fields["target"] = report.target;
  fields["committed"] = report.committed;
  fields["restored"] = report.restored;
  fields["dropped"] = report.dropped;
  fields["writes"] = writes;
  fields["detached_sinks"] = report.detached_sinks;
  return fields;
}

nb::list to_fields(const std::vector<Difference>& differences) { return fields_of_each(differences); }

nb::list to_fields(const std::vector<CommitInfo>& commits) { return fields_of_each(commits); }

nb::list to_fields(const std::vector<TableSnapshot>& snapshots) { return fields_of_each(snapshots); }

nb::list to_fields(const std::vector<ViewStatus>& statuses) { return fields_of_each(statuses); }

nb::list to_texts(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_text(text));
  return list;
}

}  // namespace lakelet::python
