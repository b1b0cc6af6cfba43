#include "catalog/snapshot.h"

#include "catalog/sql_object.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

void refuse_plain_view(const Snapshot& snapshot, const std::string& name) {
  if (const ObjectPtr view = find_object(snapshot, ObjectKind::plain_view, name)) {
    throw InvalidInputError(fmt::format("{} is a plain view, which stores no rows", view->name),
                            "read it with SQL, change what it reads, or make it a materialized view");
  }
}

}  // namespace

void PipelineRecords::apply(const PipelineRecords& updates) {
  const auto update = [](auto& records, const auto& news) {
    for (const auto& [name, record] : news) {
      records.erase(name);
      if (record) records.emplace(name, record);
    }
  };
  update(steps, updates.steps);
  update(sinks, updates.sinks);
  update(streams, updates.streams);
  update(objects, updates.objects);
}

const char* Relation::kind() const {
  if (view) return "view";
  return source ? "source" : "table";
}

const CheckRole* Relation::check() const {
  if (!view) return nullptr;
  const std::optional<CheckRole>& role = view->definition->settings.check;
  return role ? &*role : nullptr;
}

const Relation* Snapshot::find(const std::string& name) const {
  const auto found = relations.find(name);
  return found == relations.end() ? nullptr : &found->second;
}

const Relation* Snapshot::find_by_id(const std::string& table_id) const {
  const auto found =
      std::ranges::find_if(relations, [&](const auto& entry) { return entry.second.table->id == table_id; });
  return found == relations.end() ? nullptr : &found->second;
}

bool Snapshot::includes(const CommitId& commit) const {
  const auto newest = included.find(commit.branch);
  return newest != included.end() && newest->second >= commit.version;
}

const Relation& Snapshot::at(const std::string& name) const {
  if (const Relation* relation = find(name)) return *relation;
  refuse_plain_view(*this, name);
  duckdb::vector<std::string> names;
  for (const auto& [known, relation] : relations) {
    if (relation.check() == nullptr) names.push_back(known);
  }
  const auto similar = StringUtil::TopNJaroWinkler(names, name, 1);
  throw NotFoundError(fmt::format("there is no table or view named {}", name),
                      similar.empty() ? "create it first" : fmt::format("did you mean {}?", similar[0]));
}

const Relation& relation_as_of(const Snapshot& snapshot, const std::string& name) {
  if (const Relation* relation = snapshot.find(name)) return *relation;
  refuse_plain_view(snapshot, name);
  throw NotFoundError(fmt::format("there was no table or view named {} at version {}", name, snapshot.version),
                      "check the name, or ask for a version at which it existed");
}

const Relation& Snapshot::view_at(const std::string& name) const {
  const Relation& relation = at(name);
  if (relation.view) return relation;
  throw InvalidInputError(fmt::format("{} is a {}, not a view", relation.name, relation.kind()), "name a view");
}

std::vector<std::string> Snapshot::checks_of(const std::string& name) const {
  std::vector<std::string> checks;
  const std::string prefix = check_prefix(name);
  for (auto at = relations.lower_bound(prefix);
       at != relations.end() && StringUtil::CIEquals(at->first.substr(0, prefix.size()), prefix); ++at) {
    const CheckRole* role = at->second.check();
    if (role != nullptr && !role->is_test() && StringUtil::CIEquals(role->guards.front(), name))
      checks.push_back(at->first);
  }
  return checks;
}

std::vector<std::string> Snapshot::readers_of(const std::string& name) const {
  const auto is_it = [&](const ViewInput& input) { return StringUtil::CIEquals(input.name, name); };
  std::vector<std::string> readers;
  for (const auto& [reader, relation] : relations) {
    if (relation.view && std::ranges::any_of(relation.view->definition->inputs, is_it)) readers.push_back(reader);
  }
  return readers;
}

std::optional<FieldIds> Snapshot::watched_fields(const TableVersion& table) const {
  std::optional<std::set<FieldId>> watched;
  for (const auto& [name, relation] : relations) {
    if (!relation.view || !relation.view->definition->plan) continue;
    for (const ViewInput& input : relation.view->definition->inputs) {
      if (input.table_id != table.id) continue;
      if (!watched) watched.emplace();
      watched->insert(input.fields.begin(), input.fields.end());
    }
    for (const FetchedSide& side : relation.view->fetched) {
      if (side.keeps_index() && relation.view->definition->inputs[side.input].table_id == table.id)
        watched->insert(side.pk.begin(), side.pk.end());
    }
  }
  const auto watch_all = [&] {
    if (!watched) watched.emplace();
    for (const Field& field : table.schema->visible_fields()) watched->insert(field.id);
  };
  for (const auto& [name, sink] : records.sinks) {
    if (const Relation* view = find(sink->view); view != nullptr && view->table->id == table.id) watch_all();
  }
  for (const auto& [name, step] : records.steps) {
    if (std::ranges::any_of(step->read, [&](const auto& read) { return read.second.table_id == table.id; }))
      watch_all();
  }
  if (!watched) return std::nullopt;
  // A view has yet to notice that a column was replaced by another of the same name.
  std::erase_if(*watched, [&](FieldId id) { return table.schema->find(id) == nullptr; });
  return FieldIds(watched->begin(), watched->end());
}

bool is_same_index(const ViewDefinition& definition, const FetchedSide& side, const ViewDefinition& other_definition,
                   const FetchedSide& other) {
  return side.keeps_index() && other.keeps_index() && side.key == other.key && side.pk == other.pk &&
         definition.inputs[side.input].table_id == other_definition.inputs[other.input].table_id;
}

bool has_index_of(const View& view, const ViewDefinition& definition, const FetchedSide& side) {
  return std::ranges::any_of(
      view.fetched, [&](const FetchedSide& own) { return is_same_index(definition, side, *view.definition, own); });
}

}  // namespace lakelet
