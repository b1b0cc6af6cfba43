#include "commands/refresh.h"

#include "plan/translation/bound_query.h"
#include "views/time_columns.h"
#include "views/view_columns.h"

namespace lakelet {
namespace {

using Names = std::set<std::string, NameOrder>;

ViewSpecification specification_of(const Relation& view) { return {view.name, view.view->definition->settings}; }

/// Fills in the time zone, and refuses a name that is taken by something else.
void complete(Session& session, ViewSpecification& view) {
  view.name = canonical_name(view.name);
  const Relation* existing = session.snapshot().find(view.name);
  if (existing != nullptr && !existing->view) {
    throw InvalidInputError(fmt::format("{}: there is already a {} of that name", view.sql().origin, existing->kind()),
                            "give the view another name");
  }
  if (existing != nullptr) view.name = existing->name;
  if (!view.settings.time_zone.empty()) return;
  view.settings.time_zone =
      existing != nullptr ? existing->view->definition->settings.time_zone : session.user_connection().time_zone();
}

/// `path` ends with a view that reads the one at which it starts.
[[noreturn]] void throw_cycle(const std::vector<ViewSpecification>& path) {
  std::string chain;
  for (const ViewSpecification& view : path) chain += view.sql().origin + " reads ";
  throw InvalidInputError(fmt::format("views form a cycle: {}{}", chain, path.front().sql().origin),
                          "remove one of those references");
}

/// What two refreshes of a view in one commit amount to.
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

/// Refreshes depth first, so that each view comes after what it reads.
class Refresher {
 public:
  Refresher(Session& session, const RefreshRequest& request)
      : session_(session),
        request_(request),
        now_(request.options.at.value_or(session.database().environment().now())),
        sources_(request.sources.begin(), request.sources.end()),
        stage_(request.stage != nullptr ? *request.stage : whole_) {
    for (const auto& [name, relation] : session.snapshot().relations) {
      if (relation.view) views_.emplace(name, specification_of(relation));
      if (relation.source) sources_.insert(name);
    }
    for (ViewSpecification view : request.views) {
      complete(session, view);
      views_.insert_or_assign(view.name, view);
    }
    if (request.earlier == nullptr) return;
    note_kept(request.earlier->sources, kept_sources_);
    note_kept(request.earlier->views, kept_views_);
  }

  Report run() {
    for (const std::string& selected : request_.options.names) {
      const std::string name = canonical_name(selected);
      if (!is_due(name) && !stage_.done.contains(name) && !stage_.unready.contains(name))
        session_.snapshot().view_at(name);
      visit(name);
    }
    if (request_.options.names.empty()) {
      for (const std::string& name : sources_) visit(name);
      for (const auto& [name, view] : views_) visit(name);
    }
    return std::move(report_);
  }

 private:
  template <class Part>
  void note_kept(const std::vector<Part>& parts, std::map<std::string, Part, NameOrder>& kept) const {
    for (const Part& part : parts) {
      const Relation* relation = session_.snapshot().find(part.name);
      if (relation != nullptr && relation->version == pending_version) kept.emplace(part.name, part);
    }
  }

  ViewReport bring_up_to_date(const ViewSpecification& view) {
    session_.note_refreshed(view.name);
    const auto kept = kept_views_.find(view.name);
    std::optional<Timestamp> since;
    if (is_defined_as(session_.snapshot(), view)) since = session_.snapshot().at(view.name).view->refreshed_at;
    ViewReport report = refresh_view(session_, view, now_, request_.options.full && kept == kept_views_.end());
    if (report.mode != RefreshMode::unchanged) {
      report.notices = time_notices(session_, session_.snapshot().at(view.name), since);
    }
    return kept == kept_views_.end() ? report : sum_of(kept->second, report);
  }

  SourceReport pull(const std::string& name) {
    if (const auto kept = kept_sources_.find(name); kept != kept_sources_.end()) return kept->second;
    session_.database().report_progress("pulling " + name);
    return request_.pull(session_, name, request_.options.full);
  }

  bool is_due(const std::string& name) const {
    return !stage_.done.contains(name) && !stage_.unready.contains(name) &&
           (views_.contains(name) || sources_.contains(name));
  }

  void visit(const std::string& name) {
    if (!is_due(name)) return;
    if (const auto view = views_.find(name); view != views_.end()) {
      stage_.current = view->second.name;
      const auto repeated = std::ranges::find(path_, view->second.name, &ViewSpecification::name);
      if (repeated != path_.end()) throw_cycle({repeated, path_.end()});
      path_.push_back(view->second);
      const Names inputs = visit_inputs(view->second);
      path_.pop_back();
      for (const std::string& input : inputs) {
        if (stage_.unready.contains(input)) stage_.unready.emplace(view->second.name, input);
      }
      if (stage_.unready.contains(name)) return;
      stage_.current = view->second.name;
      report_.views.push_back(bring_up_to_date(view->second));
    } else if (request_.pull) {
      stage_.current = *sources_.find(name);
      report_.sources.push_back(pull(stage_.current));
    }
    stage_.current.clear();
    stage_.done.insert(name);
  }

  Names visit_inputs(const ViewSpecification& view) {
    Names inputs;
    if (is_defined_as(session_.snapshot(), view)) {
      const auto definition = session_.snapshot().at(view.name).view->definition;
      for (const ViewInput& input : definition->inputs) visit(*inputs.insert(input.name).first);
      return inputs;
    }
    // Only the binder knows which names in a query are tables, and it stops at the first that does not exist yet.
    for (bool progress = true; progress;) {
      progress = false;
      inputs = names_requested_by(view);
      for (const std::string& name : inputs) {
        progress = progress || is_due(name);
        visit(name);
      }
    }
    return inputs;
  }

  Names names_requested_by(const ViewSpecification& view) {
    Connection& connection = session_.connection();
    const LookupScope lookups(connection);
    try {
      bind_query(connection, view.sql());
    } catch (const LakeletError&) {
      // If the error remains once its inputs are up to date, building the view reports it.
      session_.workspace().cancellation.check();
    }
    return lookups.requested_names();
  }

  Session& session_;
  const RefreshRequest& request_;
  Timestamp now_;
  std::map<std::string, ViewSpecification, NameOrder> views_;
  Names sources_;
  RefreshStage whole_;
  RefreshStage& stage_;
  std::vector<ViewSpecification> path_;
  std::map<std::string, SourceReport, NameOrder> kept_sources_;
  std::map<std::string, ViewReport, NameOrder> kept_views_;
  Report report_;
};

void check_for_cycle(const Snapshot& snapshot, const std::vector<ViewInput>& inputs,
                     std::vector<ViewSpecification>& path, Names& cleared) {
  for (const ViewInput& input : inputs) {
    if (StringUtil::CIEquals(input.name, path.front().name)) throw_cycle(path);
    const Relation* relation = snapshot.find(input.name);
    if (relation == nullptr || !relation->view || !cleared.insert(input.name).second) continue;
    path.push_back(specification_of(*relation));
    check_for_cycle(snapshot, relation->view->definition->inputs, path, cleared);
    path.pop_back();
  }
}

/// A commit can only record that a view has read all of that commit's writes to a table, or none.
bool has_read_some_writes(const Session& session, const View& view) {
  for (std::size_t i = 0; i < view.positions.size(); ++i) {
    if (view.positions[i].version != pending_version) continue;
    const ViewInput& input = view.definition->inputs[i];
    const Relation* relation = session.snapshot().find(input.name);
    if (relation == nullptr || relation->table->id != input.table_id) return true;
    if (session.transaction().position(input.name) != view.positions[i]) return true;
  }
  return false;
}

}  // namespace

Report refresh(Session& session, const RefreshRequest& request) {
  session.run_tasks = request.options.run_tasks;
  return Refresher(session, request).run();
}

void define_view(Session& session, ViewSpecification view, bool replace) {
  complete(session, view);
  if (session.snapshot().find(view.name) != nullptr) {
    if (!replace) {
      throw InvalidInputError(fmt::format("there is already a view named {}", view.name),
                              "choose another name, or replace it");
    }
    std::vector<ViewSpecification> path{view};
    Names cleared;
    check_for_cycle(session.snapshot(), bind_query(session.connection(), view.sql()).inputs, path, cleared);
  }
  refresh_view(session, view, session.database().environment().now(), false);
}

void catch_up_views(Session& session) {
  const Relations& relations = session.snapshot().relations;
  const auto is_halfway = [&](const auto& entry) {
    return entry.second.view && has_read_some_writes(session, *entry.second.view);
  };
  if (!session.transaction().has_writes()) return;
  for (auto view = relations.begin(); (view = std::ranges::find_if(relations, is_halfway)) != relations.end();) {
    refresh_view(session, specification_of(view->second), view->second.view->refreshed_at, false);
  }
  for (const auto& [name, relation] : relations) {
    if (relation.view) check_inputs_still_fit(session, relation);
  }
}

}  // namespace lakelet
