#include "commands/object_users.h"

#include "catalog/objects/dependencies.h"
#include "columnar/column_matcher.h"
#include "query/objects/object_definitions.h"
#include "views/broken_views.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

/// Every write binds a table's defaults. `action` is what the transaction does that might keep them from binding.
void check_defaults_bind(Session& session, const Relation& table, const std::string& action) {
  for (const Field& field : table.table->schema->fields) {
    try {
      if (!field.default_sql.empty()) bind_default(session.connection().context(), field);
    } catch (const duckdb::Exception&) {
      throw InvalidInputError(
          fmt::format("{} would break the default of column {} in {}", action, field.name, table.name),
          "change or drop that default first, or keep the macros and types that it uses");
    }
  }
}

class UserCheck {
 public:
  UserCheck(Session& session, ObjectKeys changed, const NameSet& except)
      : session_(session),
        own_(session.snapshot()),
        base_(*session.base()),
        changed_(std::move(changed)),
        users_(own_) {
    for (const std::string& name : except) affected_.erase(relation_key(name));
    if (!session.database().options().may_break_views) return;
    std::erase_if(affected_, [&](const std::string& key) {
      return split_key(key).first == ObjectKind::plain_view && !changed_.contains(key);
    });
  }

  void run() const {
    check_no_cycle(own_, changed_);
    for (const std::string& key : changed_) check_drop(key);
    for (const std::string& key : affected_) {
      if (const ObjectPtr object = find_record(own_.records.objects, key))
        blame_change(key, [&] { bind_object(session_, *object, key); });
    }
    for (const auto& [name, relation] : own_.relations) {
      if (relation.view) {
        check_view(relation);
      } else if (!session_.transaction().writes().records.objects.empty()) {
        check_table(relation);
      }
    }
  }

 private:
  std::string action_on(const std::string& key) const {
    const auto [kind, name] = split_key(key);
    const char* verb = "replacing";
    if (!has_key(own_, key)) {
      verb = "dropping";
    } else if (!has_key(base_, key)) {
      verb = "creating";
    } else if (!own_.records.objects.contains(key) && base_.find_by_id(own_.at(name).table->id) != nullptr) {
      verb = "altering";
    }
    return fmt::format("{} {}", verb, kind == ObjectKind::plain_view ? name : "the " + key);
  }

  /// Runs `bind`, and says in its error which change broke `user`.
  void blame_change(const std::string& user, const std::function<void()>& bind) const {
    try {
      bind();
    } catch (const CancelledError&) {
      throw;
    } catch (const LakeletError& error) {
      const auto breaks_it = [&](const std::string& key) { return users_.affected_by({key}).contains(user); };
      const auto cause = changed_.contains(user) ? changed_.end() : std::ranges::find_if(changed_, breaks_it);
      if (cause == changed_.end()) throw;
      session_.connection().roll_back();
      if (was_already_broken(session_, user)) return;
      throw InvalidInputError(fmt::format("{} would break {}", action_on(*cause), error.what()),
                              "change or drop that too, in the same transaction");
    }
  }

  /// The binder leaves a macro as soon as it meets a parameter, so it might not miss what was dropped.
  void check_drop(const std::string& key) const {
    if (has_key(own_, key)) return;
    for (const std::string& user : users_.of(key)) {
      if (split_key(user).first == ObjectKind::plain_view) continue;
      throw InvalidInputError(fmt::format("{} would break the {}", action_on(key), user),
                              "change or drop that too, in the same transaction");
    }
  }

  void check_view(const Relation& view) const {
    const ViewDefinition& definition = *view.view->definition;
    const bool is_stale = !definition.engine.empty() && find_changed_use(own_, definition.uses);
    if (!is_stale || !affected_.contains(relation_key(view.name))) return;
    blame_change(relation_key(view.name), [&] {
      try {
        plan_view(session_, {view.name, definition.settings});
      } catch (LakeletError& error) {
        if (view.check() != nullptr && std::string_view(error.what()).find(view.check()->label) == std::string::npos)
          error.locate(describe_key(own_, relation_key(view.name)));
        throw;
      }
    });
  }

  void check_table(const Relation& table) const {
    for (const std::string& key : keys_in_defaults(own_, *table.table->schema)) {
      if (changed_.contains(key)) check_defaults_bind(session_, table, action_on(key));
    }
  }

  Session& session_;
  const Snapshot& own_;
  const Snapshot& base_;
  ObjectKeys changed_;
  Users users_;
  ObjectKeys affected_ = users_.affected_by(changed_);
};

}  // namespace

void check_users_still_fit(Session& session, const NameSet& except) {
  const Writes& writes = session.transaction().writes();
  for (const auto& [name, write] : writes.relations) {
    if (writes.borrows && write.table) check_defaults_bind(session, writes.own.at(name), "taking over " + name);
  }
  if (session.snapshot().records.objects.empty() && session.base()->records.objects.empty()) return;
  ObjectKeys changed = redefined_by(session.transaction().writes(), *session.base());
  if (!changed.empty()) UserCheck(session, std::move(changed), except).run();
}

}  // namespace lakelet
