#include "catalog/objects/dependencies.h"

#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/select_statement.hpp>

#include "catalog/objects/sql_names.h"

namespace lakelet {
namespace {

bool is_macro(const ObjectPtr& object) {
  return object && (object->kind == ObjectKind::macro || object->kind == ObjectKind::table_macro);
}

std::vector<std::string> direct_keys(const Snapshot& snapshot, const NamedInSql& named, const std::string& schema) {
  std::vector<std::string> keys;
  for (const bool is_qualified : {true, false}) {
    for (const std::string& key : is_qualified ? named.qualified : named.unqualified)
      std::ranges::move(keys_tried(snapshot, key, is_qualified, schema), std::back_inserter(keys));
  }
  return keys;
}

/// What a materialized view would use if it were bound now. Its record tells that, unless it is out of date.
NamedInSql named_by_view(const Snapshot& snapshot, const ViewDefinition& definition) {
  NamedInSql named;
  const auto is_gone = [&](const ViewInput& input) { return snapshot.find(input.name) == nullptr; };
  if (definition.engine.empty() || find_changed_use(snapshot, definition.uses) ||
      std::ranges::any_of(definition.inputs, is_gone)) {
    duckdb::Parser parser;
    parser.ParseQuery(definition.settings.query);
    for (const auto& statement : parser.statements) {
      if (statement->type == duckdb::StatementType::SELECT_STATEMENT)
        name_collector(named).walk(*statement->Cast<duckdb::SelectStatement>().node);
    }
    return named;
  }
  for (const ViewInput& input : definition.inputs) named.add(relation_key(input.name), true);
  for (const auto& [key, meaning] : definition.uses) {
    if (meaning != 0) named.add(key, true);
  }
  return named;
}

const Relation* relation_with_key(const Snapshot& snapshot, const std::string& key) {
  const auto [kind, name] = split_key(key);
  return kind == ObjectKind::plain_view ? snapshot.find(name) : nullptr;
}

class CycleSearch {
 public:
  explicit CycleSearch(const Snapshot& snapshot) : snapshot_(snapshot) {}

  /// Returns whether it found a cycle. A macro's names are looked for in the `schema` of its caller.
  bool visit(const std::string& key, std::string schema) {
    const ObjectPtr object = find_record(snapshot_.records.objects, key);
    const Relation* relation = object ? nullptr : relation_with_key(snapshot_, key);
    if (!object && (relation == nullptr || !relation->view)) return false;
    if (!is_macro(object)) schema = object ? object->named.schema : default_schema;
    const std::string own_key = object ? object->key() : relation_key(relation->name);
    const auto [state, is_new] = is_finished_.try_emplace({own_key, StringUtil::Lower(schema)}, false);
    if (!is_new && state->second) return false;
    if (!is_new) path.erase(path.begin(), std::ranges::find(path, own_key));
    path.push_back(own_key);
    if (!is_new) return true;
    const NamedInSql named = object ? object->named : named_by_view(snapshot_, *relation->view->definition);
    for (const std::string& used : direct_keys(snapshot_, named, schema)) {
      if (visit(used, schema)) return true;
    }
    path.pop_back();
    state->second = true;
    return false;
  }

  std::vector<std::string> path;

 private:
  const Snapshot& snapshot_;
  std::map<std::pair<std::string, std::string>, bool> is_finished_;
};

bool is_redefined(const Relation* earlier, const Relation* later) {
  if (earlier == nullptr || later == nullptr) return earlier != later;
  const TableVersion& old = *earlier->table;
  const TableVersion& now = *later->table;
  if (old.schema != now.schema && fingerprint_of(old.schema->fields) != fingerprint_of(now.schema->fields)) return true;
  if (!earlier->view || !later->view) return earlier->view != later->view;
  const ViewDefinition& before = *earlier->view->definition;
  const ViewDefinition& after = *later->view->definition;
  return &before != &after && (before.settings != after.settings || before.uses != after.uses);
}

/// Adds those of `relations` and `objects`, which are maps by name and by key, that differ between the snapshots.
template <class Named>
void add_redefined(const Named& relations, const Records<SqlObject>& objects, const Snapshot& earlier,
                   const Snapshot& later, ObjectKeys& keys) {
  for (const auto& [name, relation] : relations) {
    if (is_redefined(earlier.find(name), later.find(name))) keys.insert(relation_key(name));
  }
  for (const auto& [key, object] : objects) {
    const ObjectPtr old = find_record(earlier.records.objects, key);
    const ObjectPtr now = find_record(later.records.objects, key);
    if ((old ? old->meaning : 0) != (now ? now->meaning : 0) && split_key(key).first != ObjectKind::comment)
      keys.insert(key);
  }
}

void add_names_in_expression(const std::string& sql, NamedInSql& named) {
  if (sql.empty()) return;
  for (auto& expression : duckdb::Parser::ParseExpressionList(sql)) name_collector(named).walk(expression);
}

}  // namespace

std::vector<std::string> keys_tried(const Snapshot& snapshot, const std::string& key, bool is_qualified,
                                    const std::string& schema) {
  if (!is_qualified) {
    if (StringUtil::CIEquals(schema, default_schema)) return {key};
    const auto [kind, name] = split_key(key);
    const std::string nearer = object_key(kind, schema + "." + name);
    return has_key(snapshot, nearer) ? std::vector{nearer} : std::vector{nearer, key};
  }
  // `price.cents()` calls cents(price) unless the schema price has such a macro.
  const auto [kind, name] = split_key(key);
  const std::size_t dot = name.find('.');
  if (kind != ObjectKind::macro || dot == std::string::npos || has_key(snapshot, key)) return {key};
  std::vector<std::string> keys = keys_tried(snapshot, object_key(kind, name.substr(dot + 1)), false, schema);
  keys.insert(keys.begin(), key);
  return keys;
}

ObjectKeys keys_named_by(const Snapshot& snapshot, const NamedInSql& named) {
  ObjectKeys keys;
  for (std::vector<const NamedInSql*> due{&named}; !due.empty();) {
    const NamedInSql& next = *due.back();
    due.pop_back();
    for (const std::string& key : direct_keys(snapshot, next, named.schema)) {
      if (!keys.insert(key).second) continue;
      if (const ObjectPtr object = find_record(snapshot.records.objects, key); is_macro(object))
        due.push_back(&object->named);
    }
  }
  return keys;
}

Users::Users(const Snapshot& snapshot) : snapshot_(snapshot) {
  const std::string query = object_key(ObjectKind::table_macro, "query");
  const std::string query_table = object_key(ObjectKind::table_macro, "query_table");
  const auto add = [&](const std::string& user, const NamedInSql& named) {
    const ObjectKeys keys = keys_named_by(snapshot, named);
    for (const std::string& key : keys) by_lower_key_[StringUtil::Lower(key)].push_back(user);
    if (keys.contains(query) || keys.contains(query_table)) of_anything_.push_back(user);
  };
  for (const auto& [key, object] : snapshot.records.objects) add(key, object->named);
  for (const auto& [name, relation] : snapshot.relations) {
    if (relation.view) add(relation_key(name), named_by_view(snapshot, *relation.view->definition));
  }
}

ObjectKeys Users::of(const std::string& key) const {
  const auto found = by_lower_key_.find(StringUtil::Lower(key));
  return found == by_lower_key_.end() ? ObjectKeys() : ObjectKeys(found->second.begin(), found->second.end());
}

ObjectKeys Users::affected_by(const ObjectKeys& keys) const {
  ObjectKeys affected = keys;
  std::vector<std::string> due(keys.begin(), keys.end());
  const auto add = [&](const std::string& user) {
    if (affected.insert(user).second && snapshot_.records.objects.contains(user)) due.push_back(user);
  };
  if (!keys.empty()) std::ranges::for_each(of_anything_, add);
  while (!due.empty()) {
    const ObjectKeys users = of(due.back());
    due.pop_back();
    std::ranges::for_each(users, add);
  }
  return affected;
}

std::vector<std::string> find_cycle(const Snapshot& snapshot, const ObjectKeys& keys) {
  CycleSearch search(snapshot);
  for (const std::string& key : keys) {
    if (search.visit(key, default_schema)) break;
  }
  return std::move(search.path);
}

ObjectKeys redefined_by(const Writes& writes, const Snapshot& base) {
  ObjectKeys keys;
  add_redefined(writes.relations, writes.records.objects, base, writes.own, keys);
  return keys;
}

ObjectKeys redefined_between(const Snapshot& earlier, const Snapshot& later) {
  ObjectKeys keys;
  for (const Snapshot* side : {&earlier, &later})
    add_redefined(side->relations, side->records.objects, earlier, later, keys);
  return keys;
}

ObjectKeys keys_in_defaults(const Snapshot& snapshot, const Schema& schema) {
  NamedInSql named;
  for (const Field& field : schema.fields) add_names_in_expression(field.default_sql, named);
  return keys_named_by(snapshot, named);
}

}  // namespace lakelet
