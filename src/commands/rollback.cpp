#include "commands/rollback.h"

#include "base/errors.h"
#include "catalog/json/table_json.h"
#include "catalog/objects/comments.h"
#include "commands/rewound_view.h"
#include "connectors/attaching.h"
#include "sources/files/archived_rows.h"

namespace lakelet {
namespace {

/// What a table holds, as a record would describe it, without what only tells how it came to hold that.
Json describe_contents(TableVersion table) {
  Schema schema = *table.schema;
  schema.next_field_id = 0;
  table.schema = std::make_shared<const Schema>(std::move(schema));
  table.version = table.changed = 0;
  Payload none;
  return TableEncoder(none, pending_version, first_provisional_row_id).table(table, nullptr);
}

/// After a rollback, a table has the contents of its target under another version.
bool has_same_contents(const TableVersion& a, const TableVersion& b) {
  return a.changed == b.changed || (a.row_count == b.row_count && describe_contents(a) == describe_contents(b));
}

bool is_same_source(const Source& a, const Source& b) {
  Payload none;
  const TableEncoder encoder(none, pending_version, first_provisional_row_id);
  return std::tie(a.kind, a.settings, a.from_project, a.outside) ==
             std::tie(b.kind, b.settings, b.from_project, b.outside) &&
         encoder.index(a.position, {}) == encoder.index(b.position, {});
}

class Rollback {
 public:
  Rollback(Session& session, const Snapshot& target)
      : session_(session),
        transaction_(session.writable_transaction()),
        base_(*session.base()),
        target_(target),
        report_{.target = target.version} {
    for (const auto& [name, relation] : target.relations) by_id_.emplace(relation.table->id, &relation);
  }

  RollbackReport run(const RollbackOptions& options) {
    const Records<SinkRecord> sinks = sinks_to_keep();
    if (!options.allow_drop) check_archived_rows();
    restore_objects();
    clear_names();
    for (const auto& [name, relation] : target_.relations) restore(relation);
    // Comments have followed the relations that were dropped, renamed or given other columns meanwhile.
    restore_objects();
    restore_steps();
    restore_schemas();
    for (const auto& [name, sink] : sinks) {
      if (sink != find_record(session_.snapshot().records.sinks, name)) transaction_.set_sink(name, *sink);
      if (session_.snapshot().at(sink->view).table->changed == pending_version) session_.note_refreshed(sink->view);
    }
    // Another writer's rows must not slip in between the target and the commit that claims to be like it.
    for (const auto& [name, relation] : base_.relations) session_.observe(name);
    Writes writes = transaction_.writes();
    restore_streams(writes);
    // Plans and the positions of sources lie in files too, which only the target keeps alive.
    writes.borrows = true;
    transaction_.return_to(std::move(writes));
    describe();
    return std::move(report_);
  }

 private:
  /// The target's relation with the same table, whatever its name was.
  const Relation* earlier_self(const Relation& relation) const {
    const auto found = by_id_.find(relation.table->id);
    return found == by_id_.end() ? nullptr : found->second;
  }

  /// The relation that takes the place of one of today's.
  const Relation* successor(const Relation& relation) const {
    const Relation* same = earlier_self(relation);
    return same != nullptr ? same : target_.find(relation.name);
  }

  /// The sinks, under the names that their views had. Those that a branch has only inherited go with their views.
  Records<SinkRecord> sinks_to_keep() const {
    Records<SinkRecord> kept;
    for (const auto& [name, sink] : base_.records.sinks) {
      const Relation* view = successor(base_.at(sink->view));
      if (view != nullptr && view->view) {
        SinkRecord following = *sink;
        following.view = view->name;
        kept.emplace(name, following == *sink ? sink : std::make_shared<const SinkRecord>(std::move(following)));
      } else if (sink->branch == branch_id(session_.database())) {
        throw InvalidInputError(
            fmt::format("the sink {} writes the view {}, which did not exist at version {}", name, sink->view,
                        target_.version),
            sink->from_project ? "take the sink out of lakelet.toml and run first, or call remove_sink; its rows stay"
                               : "call remove_sink first; its rows stay");
      }
    }
    return kept;
  }

  void check_archived_rows() const {
    for (const auto& [name, relation] : base_.relations) {
      const Relation* then = relation.source ? successor(relation) : nullptr;
      if (then != nullptr && then->table->id == relation.table->id && has_same_contents(*then->table, *relation.table))
        continue;
      check_can_roll_back(session_, relation, then);
    }
  }

  /// Drops what the target lacks, and gives the rest its old names.
  void clear_names() {
    std::vector<std::pair<std::string, std::string>> parked;
    // Checks go first, because they are otherwise dropped with their subjects.
    for (const bool is_check : {true, false}) {
      for (const auto& [name, relation] : base_.relations) {
        const Relation* then = earlier_self(relation);
        if ((relation.check() != nullptr) != is_check || (then != nullptr && then->name == name)) continue;
        if (session_.snapshot().find(name) == nullptr) continue;
        if (then == nullptr) {
          transaction_.drop(name);
        } else {
          // Names may have been swapped, so each is vacated before any is taken.
          transaction_.rename(name, parked.emplace_back(session_.database().environment().new_id(), then->name).first);
        }
      }
    }
    for (const auto& [name, relation] : base_.relations) {
      const Relation* then = earlier_self(relation);
      if (then != nullptr && then->name == name && session_.snapshot().find(name) == nullptr) transaction_.revert(name);
    }
    for (const auto& [temporary, name] : parked) transaction_.rename(temporary, name);
  }

  void restore_objects() {
    for (const auto& [key, object] : Records<SqlObject>(session_.snapshot().records.objects)) {
      if (!target_.records.objects.contains(key)) transaction_.set_object(key, nullptr);
    }
    for (const auto& [key, then] : target_.records.objects) {
      const ObjectPtr today = find_record(base_.records.objects, key);
      SqlObject restored = *then;
      restored.keeps_origin = false;
      transaction_.set_object(key,
                              today && today->has_text_of(*then) ? today : std::make_shared<const SqlObject>(restored));
    }
  }

  /// Restores a relation after those that it reads, since its positions are theirs.
  void restore(const Relation& then) {
    if (!visited_.insert(then.name).second) return;
    session_.workspace().cancellation.check();
    std::shared_ptr<const View> view;
    if (then.view) {
      for (const ViewInput& input : then.view->definition->inputs) {
        if (const Relation* read = target_.find(input.name)) restore(*read);
      }
      session_.database().report_progress("rolling back " + then.name);
      view = rewind_view(session_, target_, then);
    }
    const Relation* own = session_.snapshot().find(then.name);
    if (own == nullptr) {
      // A table that keeps its id would otherwise claim to follow today's version without a change.
      invariant(base_.find_by_id(then.table->id) == nullptr, "a table that both sides have is kept");
      transaction_.borrow_table(then.name, *then.table);
    } else if (!has_same_contents(*own->table, *then.table)) {
      transaction_.borrow_contents(then.name, *then.table);
    }
    if (view) transaction_.set_view(then.name, *view);
    const std::shared_ptr<const Source> source = session_.snapshot().at(then.name).source;
    if (then.source && (!source || !is_same_source(*source, *then.source)))
      transaction_.set_source(then.name, *then.source);
  }

  /// The version that stands for a table's `changed` of then: the restored one if that was the latest, else the same.
  Version restored_version(const std::string& table_id, Version version) const {
    const auto then = by_id_.find(table_id);
    if (then == by_id_.end() || then->second->table->changed != version) return version;
    return session_.snapshot().at(then->second->name).table->changed;
  }

  StepRecord restored_step(StepRecord step) const {
    for (TablePositions* positions : {&step.read_before, &step.read, &step.inputs}) {
      for (auto& [name, position] : *positions)
        position.version = restored_version(position.table_id, position.version);
    }
    for (auto& [table_id, output] : step.written) {
      // A replay finds appended rows by their ids, which a commit would fill in anew for a pending version.
      const auto then = by_id_.find(table_id);
      const std::optional<RunMark> mark = then != by_id_.end() ? then->second->table->mark : std::nullopt;
      if (!mark || mark->kind != TableKind::append) output.after = restored_version(table_id, output.after);
    }
    return step;
  }

  void restore_steps() {
    for (const auto& [name, step] : base_.records.steps) {
      if (!target_.records.steps.contains(name)) transaction_.set_step(name, std::nullopt);
    }
    for (const auto& [name, then] : target_.records.steps) {
      StepRecord step = restored_step(*then);
      if (const auto today = find_record(base_.records.steps, name)) {
        step.commit = today->commit;
        for (auto& [table_id, output] : step.written) {
          // An earlier rollback has replaced the ids of such an output, which no replay reads.
          const auto same = today->written.find(table_id);
          if (same != today->written.end() && same->second.after == output.after) output.row_ids = same->second.row_ids;
        }
        if (step == *today) continue;
      }
      // A merge takes the record along with its tables only if it is as new as they are.
      step.commit = StepRecord().commit;
      transaction_.set_step(name, std::move(step));
    }
  }

  void restore_streams(Writes& writes) const {
    for (const auto& [name, stream] : base_.records.streams) {
      if (!target_.records.streams.contains(name)) writes.records.streams[name] = nullptr;
    }
    for (const auto& [name, then] : target_.records.streams) {
      const auto today = find_record(base_.records.streams, name);
      if (!today || *today != *then) writes.records.streams[name] = then;
    }
    writes.own.records.apply({.streams = writes.records.streams});
  }

  void restore_schemas() {
    for (const std::string& schema : base_.schemas) {
      if (!target_.schemas.contains(schema)) transaction_.drop_schema(schema);
    }
    for (const std::string& schema : target_.schemas) transaction_.create_schema(schema);
  }

  void describe() {
    const Writes& writes = transaction_.writes();
    report_.committed = transaction_.has_writes();
    for (const auto& [name, write] : writes.relations) {
      const Relation* today = base_.find(name);
      const Relation* own = writes.own.find(name);
      if (own == nullptr) {
        if (today->check() == nullptr && earlier_self(*today) == nullptr) report_.dropped.push_back(today->name);
        continue;
      }
      const bool only_follows = own->view && today != nullptr && own->table == today->table &&
                                own->view->definition->settings == today->view->definition->settings &&
                                own->name == today->name;
      if (own->check() == nullptr && !only_follows) report_.restored.push_back(own->name);
    }
    for (const auto& [key, object] : writes.records.objects) {
      const bool is_comment = split_key(key).first == ObjectKind::comment;
      (object ? report_.restored : report_.dropped)
          .push_back(is_comment ? "comment on " + subject_of_comment(key).name() : key);
    }
    for (const auto& [name, step] : writes.records.steps)
      (step ? report_.restored : report_.dropped).push_back("step " + name);
  }

  Session& session_;
  PendingCommit& transaction_;
  const Snapshot& base_;
  const Snapshot& target_;
  /// The target's relations by the ids of their tables.
  std::map<std::string, const Relation*> by_id_;
  NameSet visited_;
  RollbackReport report_;
};

}  // namespace

RollbackReport roll_back_to(Session& session, const Snapshot& target, const RollbackOptions& options) {
  return Rollback(session, target).run(options);
}

}  // namespace lakelet
