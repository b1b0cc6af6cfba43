#include "lakelet/overview.h"

#include "api/open_lake.h"
#include "catalog/history.h"
#include "query/objects/object_definitions.h"
#include "sources/sources.h"
#include "steps/window.h"
#include "views/broken_views.h"
#include "views/fetching/index_listing.h"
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
  for (const auto& [key, index] : table.indexes) part.size_bytes += size_of(index);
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
      if (relation.check() == nullptr) add_part(describe_relation(relation));
    }
    add_plain_views();
    IndexListing indexes = list_indexes(*head_);
    std::map<std::string, SourceStatus, NameOrder> sources;
    if (scope_ == OverviewScope::outside) sources = source_statuses(database_, head_);
    for (const auto& [name, relation] : head_->relations) {
      if (relation.check() != nullptr) {
        add_check(relation);
        continue;
      }
      PartOverview& part = parts_[positions_.at(name)];
      if (const auto found = indexes.find(name); found != indexes.end()) part.indexes = std::move(found->second);
      if (const auto found = sources.find(name); found != sources.end()) {
        part.status = found->second.staleness;
        part.held_log_bytes = found->second.held_log_bytes;
      } else if (relation.source) {
        part.status.unchecked[name] = "it was not looked at";
      }
      if (!relation.view) continue;
      part.status = view_staleness(database_, head_, relation, scope_);
      for (const std::string& input : direct_inputs(*relation.view->definition)) add_input(part, input);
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
  void add_part(PartOverview part) {
    part.comment = comment_on(*head_, part.name);
    for (const Column& column : part.columns) {
      if (const auto text = comment_on(*head_, part.name, column.name)) part.column_comments[column.name] = *text;
    }
    positions_[part.name] = parts_.size();
    parts_.push_back(std::move(part));
  }

  void add_plain_views() {
    std::vector<ObjectPtr> views;
    for (const auto& [key, object] : head_->records.objects) {
      if (object->kind == ObjectKind::plain_view) views.push_back(object);
    }
    std::optional<Session> session;
    if (!views.empty() && scope_ == OverviewScope::outside) session.emplace(database_, head_);
    for (const ObjectPtr& view : views) {
      PartOverview part{.name = view->name, .kind = PartKind::plain_view, .query = view->sql};
      try {
        if (session) part.columns = columns_of(plain_view_columns(*session, *view));
      } catch (const CancelledError&) {
        throw;
      } catch (const LakeletError& error) {
        // It may read a file that is gone, or a model that dbt has changed.
        part.status.broken = find_breakage(database_, head_, view->key());
        part.status.stale = part.status.broken.has_value();
        if (!part.status.broken) part.status.unchecked.emplace(view->name, error.what());
        session->connection().roll_back();
      }
      add_part(std::move(part));
    }
    for (const ObjectPtr& view : views) {
      for (const std::string& input : relations_named_by(*head_, view->named))
        add_input(parts_[positions_.at(view->name)], input);
    }
  }

  /// A view's stored inputs are the tables behind its plain views. This gives those plain views in their place.
  std::vector<std::string> direct_inputs(const ViewDefinition& definition) const {
    NameSet named;
    NameSet behind_plain_views;
    std::vector<std::string> inputs = plain_views_in(definition.uses);
    if (!inputs.empty()) named = relations_named_by(*head_, names_in_query({definition.settings.query}));
    for (const std::string& name : inputs) {
      if (const ObjectPtr view = find_object(*head_, ObjectKind::plain_view, name))
        behind_plain_views.merge(relations_named_by(*head_, view->named));
    }
    for (const ViewInput& input : definition.inputs) inputs.push_back(input.name);
    std::erase_if(inputs,
                  [&](const std::string& name) { return behind_plain_views.contains(name) && !named.contains(name); });
    return inputs;
  }

  void add_check(const Relation& view) {
    const CheckRole& role = *view.check();
    CheckOverview check{role.label, role.on_fail};
    check.state_bytes = describe_relation(view).state_bytes;
    if (!view.view->definition->engine.empty()) check.failing_rows = view.table->row_count;
    check.stale = !check.failing_rows || view_staleness(database_, head_, view, OverviewScope::metadata_only).stale;
    for (const std::string& guard : role.guards) {
      if (const auto found = positions_.find(guard); found != positions_.end())
        parts_[found->second].checks.push_back(check);
    }
  }

  void add_input(PartOverview& part, const std::string& name) const {
    if (const auto found = positions_.find(name); found != positions_.end()) part.inputs.push_back(found->second);
  }

  void add_step(const std::string& name, const StepRecord& step) {
    PartOverview part{.name = name, .kind = PartKind::step, .freshness = step.f};
    NameSet written;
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
      if (relation.check() != nullptr) continue;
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
  /// The place in `parts_` of each table, source and view of either kind.
  std::map<std::string, std::size_t, NameOrder> positions_;
};

}  // namespace

std::string to_string(PartKind kind) {
  constexpr std::array words{"table", "source", "view", "step", "sink", "plain view"};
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
