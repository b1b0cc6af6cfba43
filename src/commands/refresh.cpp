#include "commands/refresh.h"

#include "catalog/objects/dependencies.h"
#include "commands/check_runs.h"
#include "commands/refresh_order.h"
#include "commands/view_definition.h"
#include "query/objects/object_definitions.h"
#include "sources/postgres/pull.h"
#include "views/broken_views.h"
#include "views/checks/check_views.h"
#include "views/side_by_side.h"
#include "views/time_columns.h"

namespace lakelet {
namespace {

/// Refreshes depth first, so that each view comes after what it reads.
class Refresher {
 public:
  Refresher(Session& session, const RefreshRequest& request)
      : state_(session, request),
        checks_(state_, [this](const ViewSpecification& check) { return visit_inputs_of(check); }),
        sources_(request.sources.begin(), request.sources.end()) {
    gather_definitions();
    if (request.earlier == nullptr) return;
    note_kept(request.earlier->sources, kept_sources_);
    note_kept(request.earlier->views, kept_views_);
  }

  Report run() {
    for (const std::string& selected : state_.request.options.names) note_wanted(canonical_name(selected));
    for (const std::string& selected : state_.request.options.names) {
      const std::string name = canonical_name(selected);
      if (checks_.is_defined(name)) {
        checks_.queue_check(name);
      } else if (!is_due(name) && !state_.stage.done.contains(name) && !state_.stage.unready.contains(name) &&
                 !state_.stage.step_tables.contains(name)) {
        state_.session.snapshot().view_at(name);
      }
      visit(name);
    }
    for (const auto& [table, inputs] : state_.stage.made_from) visit(table);
    if (state_.request.options.names.empty()) {
      for (const std::string& name : sources_) visit(name);
      const NameSet passed_over = pass_over_broken_views();
      for (const auto& [name, view] : views_) {
        if (!passed_over.contains(name)) wanted_.insert(name);
      }
      for (const Definitions* definitions : {&views_, &plain_views_}) {
        for (const auto& [name, view] : *definitions) {
          if (!passed_over.contains(name)) visit(name);
        }
      }
      checks_.queue_all_tests();
    }
    checks_.finish();
    return std::move(state_.report);
  }

 private:
  using Definitions = std::map<std::string, ViewSpecification, NameOrder>;

  void gather_definitions() {
    const Snapshot& snapshot = state_.session.snapshot();
    for (const auto& [name, relation] : snapshot.relations) {
      if (relation.source) sources_.insert(name);
      if (const CheckRole* role = relation.check(); role != nullptr) {
        if (role->is_test()) checks_.define(specify_stored_check(relation));
      } else if (relation.view) {
        views_.emplace(name, ViewSpecification{name, relation.view->definition->settings});
      }
    }
    for (const auto& [key, object] : snapshot.records.objects) {
      if (object->kind != ObjectKind::plain_view) continue;
      plain_views_.emplace(
          object->name, ViewSpecification{object->name, {.query = object->sql, .from_project = object->from_project}});
    }
    for (ViewSpecification view : state_.request.views) {
      complete_specification(state_.session, view);
      plain_views_.erase(view.name);
      view.origin_of = [this](const std::string& plain) {
        return plain_views_.contains(plain) ? plain_views_.at(plain).origin : "";
      };
      if (view.settings.check) {
        checks_.define(view);
      } else {
        views_.insert_or_assign(view.name, view);
      }
    }
    for (const ViewSpecification& view : state_.request.plain_views) {
      views_.erase(view.name);
      plain_views_.insert_or_assign(view.name, view);
      may_edit_objects_ = may_edit_objects_ || !stored_plain_view(view);
    }
  }

  /// Reports the lake's broken views, and returns them with all that reads them. One that nobody asks for must not keep
  /// the others from being refreshed. Whatever the request defines is still visited, and fails if it reads one.
  NameSet pass_over_broken_views() {
    Session& session = state_.session;
    NameSet requested;
    for (const auto* list : {&state_.request.views, &state_.request.plain_views}) {
      for (const ViewSpecification& view : *list) requested.insert(view.name);
    }
    NameSet broken;
    for (const auto& [name, view] : views_) {
      const Relation* stored = requested.contains(name) ? nullptr : session.base()->find(name);
      if (stored == nullptr || !stored->view || state_.is_written(name)) continue;
      const auto error = find_view_breakage(session.shared_database(), session.base(), *stored);
      if (!error) continue;
      broken.insert(name);
      state_.report.notices.push_back(
          fmt::format("{} is broken, so it and its readers were not refreshed; define it again or drop it: {}", name,
                      error->substr(0, error->find('\n'))));
    }
    if (broken.empty()) return {};
    const Users users(session.snapshot());
    for (std::vector<std::string> open(broken.begin(), broken.end()); !open.empty();) {
      const ObjectKeys readers = users.of(relation_key(open.back()));
      open.pop_back();
      for (const std::string& key : readers) {
        const auto [kind, name] = split_key(key);
        if (kind == ObjectKind::plain_view && !requested.contains(name) && broken.insert(name).second)
          open.push_back(name);
      }
    }
    return broken;
  }

  /// Returns null unless the lake has that plain view with just that text.
  ObjectPtr stored_plain_view(const ViewSpecification& view) const {
    ObjectPtr stored = find_object(state_.session.snapshot(), ObjectKind::plain_view, view.name);
    return stored && stored->sql == view.settings.query ? stored : nullptr;
  }

  template <class Part>
  void note_kept(const std::vector<Part>& parts, std::map<std::string, Part, NameOrder>& kept) const {
    for (const Part& part : parts) {
      if (state_.is_written(part.name)) kept.emplace(part.name, part);
    }
  }

  bool is_due(const std::string& name) const {
    return !state_.stage.done.contains(name) && !state_.stage.unready.contains(name) &&
           (views_.contains(name) || plain_views_.contains(name) || sources_.contains(name));
  }

  /// Notes the views that a visit to that name will reach, as far as their stored plans tell.
  void note_wanted(const std::string& name) {
    const auto view = views_.find(name);
    if (view == views_.end() || !is_due(name) || !wanted_.insert(name).second) return;
    if (!is_defined_as(state_.session.snapshot(), view->second)) return;
    for (const ViewInput& input : state_.session.snapshot().at(name).view->definition->inputs) note_wanted(input.name);
  }

  /// Refreshes the view whose turn it is together with the later ones that wait for nothing, if there are any.
  void run_ahead_with(const ViewSpecification& first) {
    wanted_.erase(first.name);
    if (state_.request.options.full || !side_by_side_.can_start(first)) return;
    const auto is_awaited = [&](const ViewInput& input) {
      return is_due(input.name) || state_.stage.unready.contains(input.name);
    };
    std::vector<const ViewSpecification*> ready{&first};
    for (const std::string& name : wanted_) {
      const Relation* stored = state_.session.snapshot().find(name);
      if (stored != nullptr && stored->view && std::ranges::none_of(stored->view->definition->inputs, is_awaited) &&
          is_due(name) && side_by_side_.can_start(views_.at(name)))
        ready.push_back(&views_.at(name));
    }
    if (ready.size() > 1) side_by_side_.run_ahead(ready);
  }

  /// Returns whether the name was due.
  bool visit(const std::string& name) {
    if (!is_due(name)) {
      const auto made = state_.stage.made_from.find(name);
      if (made != state_.stage.made_from.end() && traced_.insert(name).second) {
        for (const std::string& input : made->second) visit(input);
        state_.holdback.admit(name, made->second, nullptr);
      }
      checks_.queue_checks_of(name);
      return false;
    }
    if (const auto view = views_.find(name); view != views_.end()) {
      visit_view(view->second, false);
    } else if (const auto plain = plain_views_.find(name); plain != plain_views_.end()) {
      visit_view(plain->second, true);
    } else if (state_.request.pull) {
      visit_source(*sources_.find(name));
    }
    if (state_.stage.unready.contains(name)) return true;
    state_.stage.done.insert(name);
    checks_.queue_checks_of(name);
    return true;
  }

  void visit_view(const ViewSpecification& view, bool is_plain) {
    const auto repeated = std::ranges::find(path_, &view);
    if (repeated != path_.end()) {
      std::vector<std::string> origins;
      for (auto at = repeated; at != path_.end(); ++at) origins.push_back((*at)->sql().origin);
      throw_view_cycle(origins);
    }
    NameSet inputs;
    path_.push_back(&view);
    bool is_sound = state_.attempt(view.name, view.name,
                                   [&] { inputs = is_plain ? visit_plain_inputs(view) : visit_inputs_of(view); });
    path_.pop_back();
    if (is_sound && !state_.holdback.admit(view.name, inputs, nullptr)) return;
    const bool was_computed = !is_plain && !state_.only_forecasts();
    const auto work = [&] {
      is_plain ? define_plain_view(view, inputs) : bring_up_to_date(view);
      give_checks_to(view.name);
    };
    is_sound = is_sound && state_.attempt(view.name, view.name, work);
    if (is_sound || (was_computed && state_.only_forecasts() && can_still_be_read(view))) return;
    state_.holdback.hold(view.name, "");
  }

  void give_checks_to(const std::string& name) {
    const auto list = state_.request.checks.find(name);
    if (list == state_.request.checks.end()) return;
    with_error_location<LakeletError>(list->second.origin, [&] {
      for (std::string& title : declare_checks(state_.session, name, list->second.checks))
        state_.report.dropped.push_back(std::move(title));
    });
  }

  /// A view that failed on a row still has its columns, against which the SQL of its readers can be checked.
  bool can_still_be_read(const ViewSpecification& view) {
    try {
      state_.holdback.undo(view.name);
      with_lakelet_errors([&] { state_.forecast(view); });
      state_.stage.changing.insert(view.name);
      return true;
    } catch (const LakeletError&) {
      state_.session.workspace().cancellation.check_now();
      state_.session.connection().roll_back();
      return false;
    }
  }

  NameSet visit_inputs_of(const ViewSpecification& view) {
    return visit_inputs(state_.session, view, may_edit_objects_,
                        [&](const std::string& input) { return visit(input); });
  }

  NameSet visit_plain_inputs(const ViewSpecification& view) {
    const ObjectPtr stored = stored_plain_view(view);
    NameSet inputs = relations_named_by(state_.session.snapshot(),
                                        stored ? stored->named : parse_plain_view(view.name, view.sql()).named);
    for (const std::string& input : inputs) visit(input);
    if (!stored || has_new_macros_) inputs.merge(visit_inputs_of(view));
    return inputs;
  }

  void define_plain_view(const ViewSpecification& view, const NameSet& inputs) {
    if (!stored_plain_view(view)) {
      const bool is_new = !find_object(state_.session.snapshot(), ObjectKind::plain_view, view.name);
      if (state_.session.snapshot().find(view.name) != nullptr) state_.session.writable_transaction().drop(view.name);
      SqlObject object = parse_plain_view(view.name, view.sql());
      object.from_project = view.settings.from_project;
      store_object(state_.session, std::move(object));
      state_.report.actions.push_back({view.name, is_new ? "defined" : "redefined", "a plain view"});
    }
    const auto is_edited = [&](const std::string& name) {
      return rebound_.contains(name) || is_redefined(state_.session, name);
    };
    if (!has_new_macros_ && !is_edited(view.name) && std::ranges::none_of(inputs, is_edited)) return;
    rebound_.insert(view.name);
    check_object(state_.session, *stored_plain_view(view), view.sql().origin);
  }

  void bring_up_to_date(const ViewSpecification& view) {
    if (find_object(state_.session.snapshot(), ObjectKind::plain_view, view.name))
      drop_object(state_.session, relation_key(view.name));
    if (state_.only_forecasts()) return state_.forecast(view);
    state_.session.note_refreshed(view.name);
    const auto kept = kept_views_.find(view.name);
    std::optional<Timestamp> since;
    if (is_defined_as(state_.session.snapshot(), view))
      since = state_.session.snapshot().at(view.name).view->refreshed_at;
    run_ahead_with(view);
    ViewReport report = side_by_side_.refresh(view, state_.request.options.full && kept == kept_views_.end());
    if (report.mode != RefreshMode::unchanged) {
      report.notices = time_notices(state_.session, state_.session.snapshot().at(view.name), since);
    }
    state_.report.views.push_back(kept == kept_views_.end() ? std::move(report) : sum_of(kept->second, report));
  }

  void visit_source(const std::string& name) {
    const DeclaredSources together =
        sources_pulled_with(state_.session.snapshot(), name, state_.request.declared_sources);
    if (!together.empty()) return visit_connection(name, together);
    if (!state_.attempt(name, name, [&] { pull(name); })) state_.holdback.hold(name, "");
  }

  /// The tables of a connection move together or not at all, or a view of two would show half of a transaction.
  void visit_connection(const std::string& name, const DeclaredSources& together) {
    const auto keys = std::views::keys(together);
    const NameSet names(keys.begin(), keys.end());
    const auto excluded = std::ranges::find_first_of(names, state_.stage.excluded);
    if (excluded != names.end()) {
      state_.report.notices.push_back(fmt::format("{} was not pulled, since it moves with {}", name, *excluded));
      if (state_.session.snapshot().find(name) == nullptr) state_.holdback.hold(name, *excluded);
      return;
    }
    for (const std::string& one : names) state_.holdback.admit(one, names, nullptr);
    if (state_.stage.unready.contains(name)) return;
    const std::string title = fmt::to_string(fmt::join(names, ", "));
    if (!state_.attempt(name, title, [&] { pull_connection(name, together); })) return state_.holdback.hold(name, "");
    for (const std::string& one : names) {
      state_.stage.done.insert(one);
      checks_.queue_checks_of(one);
    }
  }

  /// After a conflict it pulls again, even what was kept, since all must reach the same place.
  void pull_connection(const std::string& name, const DeclaredSources& together) {
    state_.session.database().report_progress("pulling " + name);
    const bool is_trial = state_.request.goal != RefreshGoal::commit || state_.only_forecasts();
    for (SourceReport& report : pull_postgres(state_.session, together, {state_.request.options.full, is_trial})) {
      if (const auto kept = kept_sources_.find(report.name); kept != kept_sources_.end()) {
        kept->second.inserted += report.inserted;
        kept->second.deleted += report.deleted;
        kept->second.end = report.end;
        report = kept->second;
      }
      state_.report.sources.push_back(std::move(report));
    }
  }

  void pull(const std::string& name) {
    if (const auto kept = kept_sources_.find(name); kept != kept_sources_.end())
      return state_.report.sources.push_back(kept->second);
    state_.session.database().report_progress("pulling " + name);
    state_.report.sources.push_back(state_.request.pull(state_.session, name, state_.request.options.full));
  }

  RefreshState state_;
  CheckRuns checks_;
  SideBySide side_by_side_{state_.session, state_.now};
  NameSet sources_;
  Definitions views_;
  Definitions plain_views_;
  /// Whether the transaction had changed a macro before this refresh, and whether the request changes a plain view.
  bool has_new_macros_ = !state_.session.transaction().writes().records.objects.empty();
  bool may_edit_objects_ = false;
  std::map<std::string, SourceReport, NameOrder> kept_sources_;
  std::map<std::string, ViewReport, NameOrder> kept_views_;

  std::vector<const ViewSpecification*> path_;
  /// The views whose turns are known to be coming.
  NameSet wanted_;
  /// The plain views that may have other columns than before.
  NameSet rebound_;
  /// The tables of steps whose inputs have been visited.
  NameSet traced_;
};

}  // namespace

ViewReport sum_of(ViewReport first, const ViewReport& second) {
  first.mode = std::max(first.mode, second.mode);
  if (!first.reason) first.reason = second.reason;
  if (first.notices.empty()) first.notices = second.notices;
  first.inserted += second.inserted;
  first.deleted += second.deleted;
  first.rows_read += second.rows_read;
  first.seconds += second.seconds;
  first.tasks.insert(first.tasks.end(), second.tasks.begin(), second.tasks.end());
  return first;
}

Report refresh(Session& session, const RefreshRequest& request) {
  session.run_tasks = request.options.run_tasks;
  return Refresher(session, request).run();
}

}  // namespace lakelet
