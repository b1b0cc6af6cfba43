#include "views/shared_work.h"

#include "base/add_once.h"
#include "table/constraints/declared_indexes.h"

namespace lakelet {

SharedWork::SharedWork(const PendingCommit& transaction, const Tuning& tuning, const std::vector<const View*>& views) {
  std::map<std::tuple<std::string, Version, std::size_t>, std::vector<FieldIds>> readers;
  for (const View* view : views) {
    const auto add_reader = [&](std::size_t number, const FieldIds& fields) {
      const std::string& name = view->definition->inputs[number].name;
      const ReadPosition& position = view->positions[number];
      const Schema& schema = *transaction.snapshot().at(name).table->schema;
      const bool has_fields = std::ranges::all_of(fields, [&](FieldId id) { return schema.find(id) != nullptr; });
      if (has_fields && position != transaction.position(name))
        readers[{name, position.version, position.changes}].push_back(fields);
    };
    for (std::size_t i = 0; i < view->positions.size(); ++i) add_reader(i, view->definition->inputs[i].fields);
    for (const FetchedSide& side : view->fetched) {
      // A side whose declared index has been dropped is about to keep one, so it takes its place in the order too.
      const bool is_first = side.has_index() && index_of(*view, side).first_view == view->definition.get();
      if (is_first && side.keeps_index()) add_reader(side.input, index_fields(side.key, side.pk));
    }
  }
  for (const auto& [start, fields] : readers) {
    const ReadPosition position{std::get<1>(start), std::get<2>(start)};
    const auto history = fields.size() > 1 ? transaction.history_since(std::get<0>(start), position) : std::nullopt;
    if (history && change_size(*history) <= 2 * tuning.row_group_rows) add_change(*history, position, fields);
  }
}

void SharedWork::add_change(const TableHistory& history, const ReadPosition& position,
                            const std::vector<FieldIds>& readers) {
  // A change that replaces files is as large as they are, whatever it counts.
  const auto replaces_files = [](const ChangePtr& one) { return one->replacement || !one->added_columns.empty(); };
  if (std::ranges::any_of(history.changes, replaces_files)) return;
  FieldIds patched;
  for (const ChangePtr& change : history.changes) {
    for (const FieldId id : change->patched_fields) add_once(id, patched);
  }
  for (const bool reads_patches : {false, true}) {
    FieldIds fields;
    std::size_t count = 0;
    for (const FieldIds& reader : readers) {
      if (overlap(reader, patched) != reads_patches) continue;
      for (const FieldId id : reader) add_once(id, fields);
      ++count;
    }
    if (count > 1) changes_.emplace_back(history, position, patched, fields);
  }
}

bool SharedWork::try_read_change(Workspace& workspace, const std::string& table_id, const ReadPosition& position,
                                 const FieldIds& fields, const ChangeSink& sink) {
  const auto change = std::ranges::find_if(changes_, [&](const SharedChange& one) {
    return one.history.later->id == table_id && one.position == position &&
           overlap(fields, one.patched) == overlap(one.fields, one.patched) &&
           std::ranges::all_of(fields, [&](FieldId id) { return contains(one.fields, id); });
  });
  if (change == changes_.end()) return false;
  const ChangeReader read = [&](const ChangeSink& buffer) {
    read_net_change(workspace, change->history, change->fields, buffer);
  };
  std::vector<idx_t> columns;
  for (const FieldId id : fields) columns.push_back(std::ranges::find(change->fields, id) - change->fields.begin());
  change->rows.get([&] { return BufferedChange(workspace, read); }).replay(workspace.cancellation, columns, sink);
  return true;
}

SharedWork::SharedIndex& SharedWork::index_of(const View& view, const FetchedSide& side) {
  const std::scoped_lock lock(mutex_);
  const std::string& table_id = view.definition->inputs[side.input].table_id;
  return indexes_.try_emplace({table_id, side.key, side.pk}, view.definition.get()).first->second;
}

SharedWork::UpdatedIndex SharedWork::index(const View& view, const FetchedSide& side,
                                           const std::function<UpdatedIndex()>& update) {
  SharedIndex& shared = index_of(view, side);
  const UpdatedIndex& updated = shared.updated.get(update);
  return {updated.runs, shared.first_view == view.definition.get() ? updated.rows_read : 0};
}

}  // namespace lakelet
