#include "lakelet/overview.h"

#include "api/open_lake.h"
#include "catalog/history.h"
#include "sources/sources.h"
#include "steps/window.h"
#include "views/inspection.h"

namespace lakelet {
namespace {

std::uint64_t size_of(const Index& index) {
  std::uint64_t bytes = 0;
  for (const RunPtr& run : index) bytes += run->size_bytes();
  return bytes;
}

std::string location_of(const Source& source) {
  const Json& settings = source.settings;
  const Json values = settings.value(settings.contains("options") ? "options" : "values", Json::object());
  return values.value("path", values.value("table", ""));
}

PartOverview describe_relation(const Relation& relation) {
  const TableVersion& table = *relation.table;
  PartOverview part{.name = relation.name,
                    .version = table.version,
                    .rows = table.row_count,
                    .size_bytes = size_of(table.edits) + size_of(table.keys),
                    .columns = columns_of(table.schema->visible_fields())};
  for (const FragmentPtr& fragment : table.fragments) {
    part.size_bytes += fragment->file.data.size_bytes;
    for (const AddedColumns& added : fragment->added_columns) part.size_bytes += added.file->file.data.size_bytes;
  }
  part.pk = names_of(*table.schema, table.schema->pk);
  if (relation.source) {
    part.kind = PartKind::source;
    part.connector = relation.source->kind;
    part.location = location_of(*relation.source);
  } else if (relation.view) {
    part.kind = PartKind::view;
    for (const Index& index : relation.view->state) part.state_bytes += size_of(index);
  }
  return part;
}

/// Passes an input's staleness on to `status`, and returns whether that changed it.
bool inherit_staleness(const Staleness& input, Staleness& status) {
  const auto before = std::pair(status.stale, status.unchecked.size());
  status.stale = status.stale || input.stale;
  status.unchecked.insert(input.unchecked.begin(), input.unchecked.end());
  return std::pair(status.stale, status.unchecked.size()) != before;
}

class OverviewBuilder {
 public:
  OverviewBuilder(DatabasePtr database, OverviewScope scope)
      : database_(std::move(database)), log_(database_->log()), head_(log_.head()), scope_(scope) {}

  Overview run(std::size_t history) {
    for (const auto& [name, relation] : head_->relations) {
      positions_[name] = parts_.size();
      parts_.push_back(describe_relation(relation));
    }
    for (const auto& [name, relation] : head_->relations) {
      PartOverview& part = parts_[positions_.at(name)];
      if (relation.source) part.status = source_staleness(relation);
      if (!relation.view) continue;
      part.status = view_staleness(database_, head_, relation, scope_);
      for (const ViewInput& input : relation.view->definition->inputs) add_input(part, input.name);
    }
    for (const auto& [name, step] : head_->records.steps) add_step(name, *step);
    for (const auto& [name, sink] : head_->records.sinks) {
      add_input(parts_.emplace_back(PartOverview{
                    .name = name, .kind = PartKind::sink, .connector = sink->kind, .location = sink->location}),
                sink->view);
    }
    spread_staleness();
    if (history != 0) add_history(history);
    return {head_->version, std::move(parts_)};
  }

 private:
  Staleness source_staleness(const Relation& source) const {
    if (scope_ == OverviewScope::metadata_only) return {.unchecked = {{source.name, "it was not looked at"}}};
    Session session(database_, head_);
    return lakelet::source_staleness(session, source);
  }

  void add_input(PartOverview& part, const std::string& name) const {
    if (const auto found = positions_.find(name); found != positions_.end()) part.inputs.push_back(found->second);
  }

  void add_step(const std::string& name, const StepRecord& step) {
    PartOverview part{.name = name, .kind = PartKind::step, .freshness = step.f};
    std::set<std::string, NameOrder> written;
    for (const auto& [table, relation] : head_->relations) {
      if (!step.written.contains(relation.table->id) && std::ranges::count(step.outputs, relation.table->id) == 0)
        continue;
      written.insert(table);
      parts_[positions_.at(table)].inputs.push_back(parts_.size());
    }
    TablePositions read = step.inputs;
    read.insert(step.read.begin(), step.read.end());
    for (const auto& [input, position] : read) {
      const Relation* relation = head_->find(input);
      if (relation == nullptr || written.contains(input)) continue;
      add_input(part, input);
      if (has_news(log_, relation->table, position)) part.status.behind.push_back(relation->name);
    }
    part.status.stale = !part.status.behind.empty();
    if (part.inputs.empty()) part.status.unchecked.emplace(name, "it reads only from outside the lake");
    parts_.push_back(std::move(part));
  }

  void spread_staleness() {
    for (bool has_spread = true; std::exchange(has_spread, false);) {
      for (PartOverview& part : parts_) {
        for (const std::size_t input : part.inputs)
          has_spread = inherit_staleness(parts_[input].status, part.status) || has_spread;
      }
    }
  }

  void add_history(std::size_t most) {
    auto refreshes = list_refreshes(log_, most);
    for (const auto& [name, relation] : head_->relations) {
      PartOverview& part = parts_[positions_.at(name)];
      part.versions = list_table_versions(log_, *relation.table, most);
      if (relation.view) part.refreshes = std::move(refreshes[name]);
    }
  }

  DatabasePtr database_;
  Log& log_;
  SnapshotPtr head_;
  OverviewScope scope_;
  std::vector<PartOverview> parts_;
  /// The place in `parts_` of each table, source and view.
  std::map<std::string, std::size_t, NameOrder> positions_;
};

}  // namespace

std::string to_string(PartKind kind) {
  constexpr std::array words{"table", "source", "view", "step", "sink"};
  return words.at(static_cast<std::size_t>(kind));
}

Overview Lake::overview(std::size_t history, OverviewScope scope) const {
  return with_lakelet_errors([&] { return OverviewBuilder(state_->database(), scope).run(history); });
}

std::vector<ViewStatus> Lake::status() const {
  std::vector<ViewStatus> statuses;
  for (const PartOverview& part : overview().parts) {
    if (part.kind == PartKind::view) statuses.push_back({part.status, part.name});
  }
  return statuses;
}

}  // namespace lakelet
