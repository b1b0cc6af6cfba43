#include "views/view_refresh.h"

#include "base/errors.h"
#include "base/stopwatch.h"
#include "catalog/sql_object.h"
#include "plan/stored_plan.h"
#include "plan/translation/translation.h"
#include "views/refresh_choice.h"
#include "views/retirement/arrivals.h"
#include "views/shards/sharded_refresh.h"
#include "views/view_change.h"
#include "views/view_columns.h"
#include "views/view_planning.h"
#include "views/view_time.h"
#include "views/work_meter.h"

namespace lakelet {
namespace {

class ViewRefresh {
 public:
  ViewRefresh(Session& session, const ViewSpecification& view, Timestamp now)
      : session_(session), workspace_(session.workspace()), view_(view), now_(now), report_{view.name} {
    if (const Relation* relation = session.snapshot().find(view.name)) stored_ = relation->view;
    if (is_defined_as(session.snapshot(), view)) costs_ = stored_->costs;
  }

  ViewReport run(bool full) {
    if (std::optional<std::string> reason = reason_to_rebuild(full)) {
      rebuild(plan(), *reason);
    } else if (!is_stale()) {
      return report_;
    } else if (!stored_->definition->plan && !refuses_late_rows(view_.settings)) {
      rebuild(plan(), "");
    } else {
      // Some shards may have written their rows before another fails.
      const Savepoint before = savepoint(view_.settings.shard_by.has_value());
      try {
        advance();
      } catch (const CorruptDataError& error) {
        return_to(before);
        // State is only a cache. If the damage is in an input, building meets it again and fails.
        rebuild(plan(), fmt::format("its state was built again, because {}", error.what()));
      }
    }
    return report_;
  }

  ViewReport accept_as_empty() {
    invariant(!stored_ || view_rows() == 0, "a view that is accepted as empty has no rows");
    View view = stored_ ? *stored_ : View();
    if (reason_to_rebuild(false) || find_altered_input(session_.snapshot(), *view.definition) != nullptr) {
      PlannedView planned = plan();
      if (!stored_ || !same_columns(*write_target().table->schema, planned.schema)) {
        session_.writable_transaction().create_table(view_.name, planned.schema);
      }
      view = start_view(planned);
    } else if (positions_of(*view.definition) == view.positions && !has_new_time()) {
      return report_;
    }
    view.positions = positions_of(*view.definition);
    view.refreshed_at = now_;
    view.has_state = view.state.empty() && !refuses_late_rows(view_.settings);
    for (Index& index : view.state) index.clear();
    session_.writable_transaction().set_view(view_.name, std::move(view));
    return report_;
  }

 private:
  struct Savepoint {
    std::optional<Writes> writes;
    std::uint64_t payload_bytes = 0;
  };

  Savepoint savepoint(bool with_writes) const {
    return {with_writes ? std::optional(session_.transaction().writes()) : std::nullopt,
            workspace_.staging.payload_bytes()};
  }

  /// Drops an unfinished refresh. Its runs are new objects, which delete themselves once nothing refers to them.
  void return_to(const Savepoint& savepoint) {
    if (savepoint.writes) session_.writable_transaction().return_to(*savepoint.writes);
    const std::uint64_t payload_bytes = workspace_.staging.payload_bytes();
    workspace_.staging.remove_payload_bytes(payload_bytes - std::min(payload_bytes, savepoint.payload_bytes));
    // DuckDB takes no more queries in a transaction in which one has failed or been interrupted.
    session_.connection().roll_back();
    report_ = {view_.name};
  }

  bool has_choice() const { return view_.settings.refresh == RefreshPolicy::automatic; }
  bool runs_elsewhere() const { return view_.settings.shard_by && session_.run_tasks; }
  std::uint64_t view_rows() const { return session_.snapshot().at(view_.name).table->row_count; }

  void store(View view) {
    if (has_choice() && view.definition->plan) view.costs = costs_;
    // The view may have been refreshed before in this commit.
    const RefreshInfo earlier = stored_ ? stored_->refresh.value_or(RefreshInfo()) : RefreshInfo();
    view.refresh = {.is_full = earlier.is_full || report_.mode == RefreshMode::full,
                    .inserted = earlier.inserted + report_.inserted,
                    .deleted = earlier.deleted + report_.deleted,
                    .seconds = earlier.seconds + stopwatch_.seconds()};
    session_.writable_transaction().set_view(view_.name, std::move(view));
  }

  std::optional<std::string> reason_to_rebuild(bool full) const {
    // A check is declared before it is planned.
    if (!stored_ || stored_->definition->engine.empty()) return "first build";
    if (!is_defined_as(session_.snapshot(), view_)) return "its definition changed";
    if (auto change = find_changed_use(session_.snapshot(), stored_->definition->uses)) return change;
    if (full) return "a full refresh was asked for";
    for (const ViewInput& input : stored_->definition->inputs) {
      const Relation* relation = session_.snapshot().find(input.name);
      if (relation == nullptr || relation->table->id != input.table_id) return input.name + " was replaced";
    }
    if (stored_->definition->engine != engine_version()) return "another release of Lakelet planned it";
    return std::nullopt;
  }

  std::vector<ReadPosition> positions_of(const ViewDefinition& definition) const {
    std::vector<ReadPosition> positions;
    for (const ViewInput& input : definition.inputs) positions.push_back(session_.transaction().position(input.name));
    return positions;
  }

  bool is_stale() const {
    const Stability stability = stored_->definition->stability;
    return positions_of(*stored_->definition) != stored_->positions || stability == Stability::unrepeatable ||
           (stability == Stability::time && now_ != stored_->refreshed_at);
  }

  /// If the time has moved, the view must be stored even if its rows stay, or it would be stale for good.
  bool has_new_time() {
    return stored_->definition->stability == Stability::time &&
           has_time_moved(session_, view_, stored_->refreshed_at, now_);
  }

  PlannedView plan() {
    apply_view_settings(view_.settings, now_, session_.connection());
    PlannedView planned = plan_view(session_, view_);
    record_binding(session_, view_, planned.definition);
    return planned;
  }

  WriteTarget write_target() { return session_.writable_transaction().write_target(view_.name); }

  /// Updates the view's state and rows by its plan. Returns whether the rows changed.
  bool maintain(const Plan& plan, const InputChanges& inputs, std::optional<Arrivals>& arrivals, View& view,
                OutputProgress* progress) {
    const auto work = [&] {
      if (view_.settings.shard_by) return refresh_shards(session_, plan, inputs, now_, view, report_, progress);
      Dataflow flow = make_dataflow(session_.connection(), plan, inputs, view.state);
      flow.sweeper = arrivals ? arrivals->sweeper() : nullptr;
      Change change = run_plan(flow, write_target(), progress);
      report_.rows_read += flow.rows_read;
      return apply_view_change(session_, std::move(change), report_);
    };
    return with_error_location(view_.sql().origin, [&] { return with_lakelet_errors(work); });
  }

  /// Fills the empty state and replaces the view's rows, and notes what that cost. Returns whether the rows changed.
  bool build(const Plan& plan, std::optional<Arrivals>& arrivals, View& view) {
    const InputChanges inputs(session_.snapshot(), view.definition->inputs);
    const WorkMeter meter(workspace_);
    const bool changed = maintain(plan, inputs, arrivals, view, nullptr);
    note_build(runs_elsewhere() ? meter.elapsed_seconds() : meter.seconds(), inputs.rows(), view_rows(), costs_);
    return changed;
  }

  /// Replaces the view's rows by its query's result. Returns whether they changed.
  bool recompute() {
    Change change = run_query(session_.connection(), view_.sql(), write_target());
    report_.rows_read += session_.connection().rows_scanned();
    return apply_view_change(session_, std::move(change), report_);
  }

  std::optional<Arrivals> arrivals_of(const ViewDefinition& definition, const std::optional<Plan>& plan,
                                      const std::vector<Index>& state) {
    if (!refuses_late_rows(view_.settings)) return std::nullopt;
    return std::optional<Arrivals>(std::in_place, session_, view_, definition.inputs, plan ? &*plan : nullptr, state);
  }

  /// Stores the plan, and returns a view that has it, with empty state.
  View start_view(PlannedView& planned) {
    ViewDefinition& definition = planned.definition;
    if (planned.plan) definition.plan = workspace_.staging.write(planned.plan_bytes, ".plan");
    return {std::make_shared<const ViewDefinition>(definition), positions_of(definition), now_,
            planned.plan ? empty_state(definition, *planned.plan) : std::vector<Index>()};
  }

  void rebuild(PlannedView planned, const std::string& reason) {
    PendingCommit& transaction = session_.writable_transaction();
    const Relation* old = session_.snapshot().find(view_.name);
    // With the same columns the table stays, so that its readers get only the difference.
    const bool replaces_table = old == nullptr || !same_columns(*old->table->schema, planned.schema);
    if (replaces_table) {
      if (old != nullptr) report_.deleted = old->table->row_count;
      transaction.create_table(view_.name, std::move(planned.schema));
    }
    // A commit's record is kept while any extent in it is needed, and a first build's plan stays for good. So large
    // extents go into objects of their own, which can be collected once they are replaced.
    if (old == nullptr) workspace_.staging.limit_payload_growth(workspace_.tuning.record_bytes / 16);
    View view = start_view(planned);
    const ViewDefinition& definition = planned.definition;
    std::optional<Arrivals> arrivals = arrivals_of(definition, planned.plan, {});
    if (arrivals) arrivals->admit_all(newest_);
    const bool changed = planned.plan ? build(*planned.plan, arrivals, view) : recompute();
    if (arrivals) arrivals->finish(view.state);
    report_.mode = RefreshMode::full;
    report_.reason = fmt::format("{}{}{}", reason, reason.empty() || planned.plan ? "" : "; ", definition.full_reason);

    const bool same_definition = reason.empty() && !planned.plan && definition.inputs == stored_->definition->inputs;
    if (same_definition && !replaces_table && !changed && view.positions == stored_->positions && !has_new_time())
      return;
    if (same_definition) view.definition = stored_->definition;
    store(std::move(view));
  }

  /// Gathers each input's changes, and notes its new columns. Or gives the reason why the state cannot follow them.
  std::optional<std::string> catch_up_on_inputs(View& view, std::vector<TableHistory>& histories) {
    if (!view.has_state && view_.settings.check) return "its state was not kept up to date";
    if (!view.has_state) return "its branch started from an older version, whose state is not kept";
    if (const ViewInput* altered = find_altered_input(session_.snapshot(), *view.definition)) {
      ViewDefinition definition = *view.definition;
      record_binding(session_, view_, definition);
      if (definition.binding != view.definition->binding)
        return fmt::format("the columns of {} changed", altered->name);
      view.definition = std::make_shared<const ViewDefinition>(std::move(definition));
    }
    for (const ViewInput& input : view.definition->inputs) {
      const ReadPosition& position = view.positions[histories.size()];
      std::optional<TableHistory> history = unread_history(session_.transaction(), input, position);
      if (!history) return fmt::format("the history of {} after version {} has expired", input.name, position.version);
      histories.push_back(std::move(*history));
    }
    return std::nullopt;
  }

  /// Applies the inputs' changes, unless `auto` finds a build cheaper, before or on the way. Then it gives the reason.
  std::optional<std::string> apply_changes(const Plan& plan, std::vector<TableHistory> histories,
                                           std::optional<Arrivals>& arrivals, View& view) {
    RefreshChoice choice(workspace_.tuning, costs_, measure_workload(histories, view_rows()));
    if (std::optional<std::string> reason = choice.reason_to_build()) return reason;
    const InputChanges inputs(std::move(histories));
    // The work of other processes can be neither timed nor stopped from here.
    if (runs_elsewhere()) {
      maintain(plan, inputs, arrivals, view, nullptr);
      return std::nullopt;
    }
    const Savepoint before = savepoint(choice.has_budget());
    OutputProgress progress;
    const auto allowed_seconds = [&] {
      return choice.allowed_seconds(
          {progress.added, progress.retracted, progress.deleted, progress.unfinished_runs == 0});
    };
    const auto work = [&] { maintain(plan, inputs, arrivals, view, choice.has_budget() ? &progress : nullptr); };
    const WorkMeter::Outcome attempt = WorkMeter::run_within(workspace_, allowed_seconds, work);
    if (attempt.is_finished) {
      costs_ = choice.after_finishing(attempt.seconds, view_rows());
      return std::nullopt;
    }
    return_to(before);
    view.state.clear();
    costs_ = choice.after_giving_up();
    return choice.reason_for_giving_up(attempt.seconds);
  }

  void advance() {
    apply_view_settings(view_.settings, now_, session_.connection());
    View view = *stored_;
    std::vector<TableHistory> histories;
    if (const auto obstacle = catch_up_on_inputs(view, histories)) return rebuild(plan(), *obstacle);
    const std::optional<Plan> stored_plan = read_view_plan(session_, *view.definition);
    // Late rows are refused before any choice to build again, since a build would take them in.
    std::optional<Arrivals> arrivals = arrivals_of(*view.definition, stored_plan, view.state);
    if (arrivals) {
      arrivals->admit(histories);
      newest_ = arrivals->newest();
    }
    if (!stored_plan) return rebuild(plan(), "");
    const bool can_rebuild = can_plan_again(session_, view_, *stored_plan);
    if (can_rebuild && has_outgrown_plan(session_, *view.definition, *stored_plan)) {
      PlannedView planned = plan();
      if (!planned.plan || join_order(*planned.plan) != join_order(*stored_plan)) {
        return rebuild(std::move(planned), "its inputs have grown, so its joins were ordered again");
      }
      planned.definition.plan = view.definition->plan;
      view.definition = std::make_shared<const ViewDefinition>(std::move(planned.definition));
    }

    if (!can_rebuild || !has_choice()) {
      maintain(*stored_plan, InputChanges(std::move(histories)), arrivals, view, nullptr);
    } else if (const auto reason = apply_changes(*stored_plan, std::move(histories), arrivals, view)) {
      arrivals.reset();
      return rebuild(plan(), *reason);
    }
    if (arrivals) arrivals->finish(view.state);
    view.positions = positions_of(*view.definition);
    // Only the time has moved, and not enough to change what the view makes of it.
    if (view.positions == stored_->positions && view.state == stored_->state && !has_new_time()) return;
    view.refreshed_at = now_;
    report_.mode = RefreshMode::incremental;
    store(std::move(view));
  }

  Stopwatch stopwatch_;
  Session& session_;
  Workspace& workspace_;
  const ViewSpecification& view_;
  Timestamp now_;
  /// The view before this refresh. Null if it is new.
  std::shared_ptr<const View> stored_;
  /// The newest time in the column of `arrives_within`, once the changes have been admitted.
  std::optional<Nanoseconds> newest_;
  ViewCosts costs_;
  ViewReport report_;
};

}  // namespace

bool is_defined_as(const Snapshot& snapshot, const ViewSpecification& view) {
  const Relation* relation = snapshot.find(view.name);
  return relation != nullptr && relation->view && relation->view->definition->settings == view.settings;
}

ViewReport refresh_view(Session& session, const ViewSpecification& view, Timestamp now, bool full) {
  const Stopwatch stopwatch;
  session.database().report_progress("refreshing " + view.name);
  ViewReport report = ViewRefresh(session, view, now).run(full);
  report.seconds = stopwatch.seconds();
  return report;
}

ViewReport accept_as_empty(Session& session, const ViewSpecification& view, Timestamp now) {
  return ViewRefresh(session, view, now).accept_as_empty();
}

}  // namespace lakelet
