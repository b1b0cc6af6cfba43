#include "project/dropping.h"

#include "catalog/objects/dependencies.h"
#include "query/objects/object_definitions.h"
#include "sources/files/archived_rows.h"
#include "steps/open_run.h"

namespace lakelet {
namespace {

bool is_from_project(const Relation& relation) {
  if (relation.view) return relation.view->definition->settings.from_project;
  return relation.source && relation.source->from_project;
}

class Dropper {
 public:
  Dropper(Session& session, const Project& project, const DropRequest& request,
          std::vector<std::pair<std::string, std::string>>& dropped)
      : session_(session), project_(project), request_(request), dropped_(dropped) {}

  void run() {
    const Snapshot& snapshot = session_.snapshot();
    for (const auto& [name, relation] : snapshot.relations) {
      const bool is_defined =
          relation.view ? models_.contains(name) || request_.defined.contains(name) : project_.has_source(name);
      if (is_from_project(relation) && !is_defined) undefined_.emplace(relation_key(name), name);
    }
    for (const auto& [key, object] : snapshot.records.objects) {
      const std::string name = object->kind == ObjectKind::plain_view ? object->name : key;
      if (object->from_project && !(name == key ? request_.defined : models_).contains(name))
        undefined_.emplace(key, name);
    }
    if (undefined_.empty()) return;
    const Snapshot before = snapshot;
    users_.emplace(before);
    for (const auto& [key, name] : undefined_) {
      if (!may_go(key) || !has_key(snapshot, key)) continue;
      if (const Relation* relation = snapshot.find(name); relation != nullptr && !request_.allow_drop)
        check_can_drop(session_, *relation, project_.folder);
      drop(key, written_.contains(name));
    }
  }

 private:
  /// The keys of all that used `key` before anything was dropped, except the checks that go with it.
  ObjectKeys users_of(const std::string& key) const {
    ObjectKeys users = users_->of(key);
    for (const std::string& check : session_.base()->checks_of(split_key(key).second)) users.erase(relation_key(check));
    return users;
  }

  bool may_go(const std::string& key) {
    const auto undefined = undefined_.find(key);
    if (undefined == undefined_.end()) return !has_key(session_.snapshot(), key);
    const std::string& name = undefined->second;
    if (written_.contains(name)) return true;
    if (request_.stage.unready.contains(name)) return false;
    if (!request_.spares_what_is_read || models_.contains(name) || project_.has_source(name)) return true;
    const auto [verdict, is_new] = is_unused_.try_emplace(key, false);
    if (is_new)
      verdict->second = std::ranges::all_of(users_of(key), [&](const std::string& user) { return may_go(user); });
    return verdict->second;
  }

  /// A step's table does not exist until the step has run, so the project's readers of its predecessor go too.
  void drop(const std::string& key, bool with_readers) {
    const Snapshot& snapshot = session_.snapshot();
    const auto relation_with = [&](const std::string& wanted) {
      const auto [kind, name] = split_key(wanted);
      return kind == ObjectKind::plain_view ? snapshot.find(name) : nullptr;
    };
    for (const std::string& user : with_readers ? users_of(key) : ObjectKeys()) {
      const Relation* view = relation_with(user);
      const ObjectPtr object = find_record(snapshot.records.objects, user);
      if (view != nullptr ? is_from_project(*view)
                          : object && object->kind == ObjectKind::plain_view && object->from_project)
        drop(user, true);
    }
    const auto [kind, own_name] = split_key(key);
    const std::string name = kind == ObjectKind::plain_view ? own_name : key;
    const Relation* relation = relation_with(key);
    dropped_.emplace_back(name, relation != nullptr && relation->check() != nullptr ? relation->check()->label : name);
    relation != nullptr ? session_.writable_transaction().drop(name) : drop_object(session_, key);
  }

  Session& session_;
  const Project& project_;
  const DropRequest& request_;
  std::vector<std::pair<std::string, std::string>>& dropped_;
  NameSet models_ = project_.model_names();
  NameSet written_ = project_.step_tables();
  /// What the project made and no longer defines, by key. A macro's name here is its key.
  std::map<std::string, std::string, NameOrder> undefined_;
  std::optional<Users> users_;
  std::map<std::string, bool, NameOrder> is_unused_;
};

}  // namespace

void check_names_are_free(const Snapshot& snapshot, const Project& project) {
  project.for_each_source_and_model([&](const std::string& name, const std::string& origin) {
    const Relation* relation = snapshot.find(name);
    const ObjectPtr plain = relation == nullptr ? find_object(snapshot, ObjectKind::plain_view, name) : nullptr;
    if (relation != nullptr ? is_from_project(*relation) : !plain || plain->from_project) return;
    throw InvalidInputError(fmt::format("{}: the lake has a {} named {} that the project did not create", origin,
                                        plain ? "plain view" : relation->kind(), plain ? plain->name : relation->name),
                            "choose another name, or drop that one first");
  });
}

void drop_undefined(Session& session, const Project& project, const DropRequest& request,
                    std::vector<std::pair<std::string, std::string>>& dropped) {
  Dropper(session, project, request, dropped).run();
}

}  // namespace lakelet
