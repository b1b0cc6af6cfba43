#include "views/view_refresh.h"

#include "base/errors.h"
#include "base/stopwatch.h"
#include "catalog/sql_object.h"
#include "plan/stored_plan.h"
#include "plan/translation/translation.h"
#include "views/edits/column_matching.h"
#include "views/edits/edited_table.h"
#include "views/edits/kept_plan.h"
#include "views/failures/view_failure.h"
#include "views/fetching/fetch_choice.h"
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
  ViewRefresh(Session& session, const ViewSpecification& view, Timestamp now,
              std::optional<LostAttempt> lost = std::nullopt)
      : session_(session),
        workspace_(session.workspace()),
        view_(view),
        now_(now),
        lost_attempt_(std::move(lost)),
        report_{view.name} {
    if (const Relation* relation = session.snapshot().find(view.name)) stored_ = relation->view;
    if (is_defined_as(session.snapshot(), view)) costs_ = stored_->costs;
  }

  ViewReport run(bool full) {
    if (full) borrowing_ = Borrowing::from_builds;
    take_in_edit();
    if (std::optional<std::string> reason = reason_to_rebuild(full)) {
      rebuild(plan(), *reason);
    } else if (!is_stale()) {
      return report_;
    } else if (!stored_->definition->plan && !refuses_late_rows(view_.settings)) {
      recompute_if_touched();
    } else {
      // Some shards may have written their rows before another fails.
      const Savepoint before = savepoint(view_.settings.shard_by.has_value());
      try {
        advance();
      } catch (const CorruptDataError& error) {
        return_to(before);
        borrowing_ = Borrowing::none;
        // State is only a cache. If the damage is in an input, building meets it again and fails.
        rebuild(plan(), fmt::format("its state was built again, because {}", error.what()));
      }
    }
    return report_;
  }

  std::optional<ViewReport> run_beside(SharedWork& shared, std::optional<LostAttempt>& lost) {
    shared_ = &shared;
    run(false);
    lost = std::move(lost_attempt_);
    return needs_build_ ? std::nullopt : std::optional(report_);
  }

  ViewReport accept_as_empty() {
    invariant(!stored_ || view_rows() == 0, "a view that is accepted as empty has no rows");
    take_in_edit();
    View view = stored_ ? *stored_ : View();
    if (reason_to_rebuild(false) || find_altered_input(session_.snapshot(), *view.definition) != nullptr) {
      PlannedView planned = plan();
      give_columns_to_empty_table(planned.schema);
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

  std::optional<std::string> plan_without_running(bool full) {
    take_in_edit();
    std::optional<std::string> reason = reason_to_rebuild(full);
    if (!reason) {
      apply_view_settings(view_.settings, now_, session_.connection());
      View view = *stored_;
      reason = follow_columns(view);
    }
    if (!reason) return reason;
    PlannedView planned = plan();
    give_columns_to_empty_table(planned.schema);
    session_.writable_transaction().set_view(view_.name, start_view(planned));
    return reason;
  }

 private:
  /// The session's own savepoint would also roll back the user's connection, whose statement goes on after a rebuild.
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
    // What the payload has grown by is partly other views' if any run beside this one.
    if (shared_ == nullptr)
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

  /// A check is declared before it is planned.
  bool is_planned() const { return stored_ && !stored_->definition->engine.empty(); }

  std::optional<std::string> find_edit() const {
    if (!is_defined_as(session_.snapshot(), view_)) return "its definition changed";
    return find_changed_use(session_.snapshot(), stored_->definition->uses);
  }

  std::optional<std::string> reason_to_rebuild(bool full) const {
    if (!is_planned()) return "first build";
    if (is_edited_) return find_edit();
    if (full) return "a full refresh was asked for";
    for (const ViewInput& input : stored_->definition->inputs) {
      const Relation* relation = session_.snapshot().find(input.name);
      if (relation == nullptr || relation->table->id != input.table_id) return input.name + " was replaced";
    }
    if (stored_->definition->engine != engine_version()) return "another release of Lakelet planned it";
    return std::nullopt;
  }

  /// Stores an edit that leaves the view's rows and state good, so that the refresh goes on as if there were none.
  void take_in_edit() {
    if (!is_planned() || !find_edit()) return;
    std::optional<ViewDefinition> definition = reworded_definition(session_.snapshot(), view_);
    if (!definition && stored_->definition->engine == engine_version()) {
      apply_view_settings(view_.settings, now_, session_.connection());
      definition = definition_with_same_plan(session_, view_);
    }
    is_edited_ = !definition;
    if (definition) redefine(std::move(*definition), stored_->positions);
  }

  /// Stores the view with its rows and its state as they are.
  void redefine(ViewDefinition definition, std::vector<ReadPosition> positions) {
    View view = *stored_;
    view.definition = std::make_shared<const ViewDefinition>(std::move(definition));
    view.positions = std::move(positions);
    costs_ = view.costs = has_choice() ? view.costs : ViewCosts();
    session_.writable_transaction().set_view(view_.name, std::move(view));
    stored_ = session_.snapshot().at(view_.name).view;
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

  /// Updates the view's state and rows by its plan.
  void maintain(const Plan& plan, const InputChanges& inputs, std::optional<Arrivals>& arrivals, View& view,
                OutputProgress* progress) {
    const auto work = [&] {
      if (view_.settings.shard_by) return refresh_shards(session_, plan, inputs, now_, view, report_, progress);
      Dataflow flow = make_dataflow(session_.connection(), plan, inputs, view.state);
      flow.sweeper = arrivals ? arrivals->sweeper() : nullptr;
      if (inputs.is_build()) view.fetched = choose_fetched_sides(session_, plan, *view.definition, borrowing_);
      WriteTarget target = write_target();
      std::optional<IndexUpdates> indexes;
      if (!view.fetched.empty()) flow.fetched = &indexes.emplace(session_, view, borrowing_, flow, shared_).sides();
      Change change = run_plan(flow, std::move(target), progress);
      if (indexes) indexes->finish();
      report_.rows_read += flow.rows_read;
      apply_view_change(session_, std::move(change), report_);
    };
    with_error_location(view_.sql().origin, [&] { with_lakelet_errors(work); });
  }

  /// Fills the empty state and replaces the view's rows, and notes what that cost.
  void build(const Plan& plan, std::optional<Arrivals>& arrivals, View& view) {
    const InputChanges inputs(session_.snapshot(), view.definition->inputs);
    const WorkMeter meter(workspace_);
    maintain(plan, inputs, arrivals, view, nullptr);
    note_build(runs_elsewhere() ? meter.elapsed_seconds() : meter.seconds(), inputs.rows(), view_rows(), costs_);
  }

  /// Replaces the view's rows by its query's result.
  void recompute() {
    Change change = run_query(session_.connection(), view_.sql(), write_target());
    report_.rows_read += session_.connection().rows_scanned();
    apply_view_change(session_, std::move(change), report_);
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

  void give_columns_to_empty_table(const Schema& schema) {
    if (!is_planned()) return session_.writable_transaction().create_table(view_.name, schema);
    alter_view_table(session_, view_.name, match_by_name(*session_.snapshot().at(view_.name).table->schema, schema));
  }

  /// Has `fill` replace the view's rows. The table stays, so that its readers get only the difference.
  void replace_rows(const Schema& schema, const std::function<void()>& fill) {
    if (!is_planned() || view_rows() == 0) {
      give_columns_to_empty_table(schema);
      return fill();
    }
    const Schema& old = *session_.snapshot().at(view_.name).table->schema;
    // Comparing whole rows is quicker, and serves wherever only the data has changed.
    if (!is_edited_ && same_columns(old, match_by_name(old, schema))) return fill();
    rewrite_view_table(session_, schema, fill, report_);
  }

  void rebuild(PlannedView planned, const std::string& reason) {
    needs_build_ = true;
    if (shared_ != nullptr) return;
    // A commit's record is kept while any extent in it is needed, and a first build's plan stays for good. So large
    // extents go into objects of their own, which can be collected once they are replaced.
    if (!stored_) workspace_.staging.limit_payload_growth(workspace_.tuning.record_bytes / 16);
    const TablePtr old_table = stored_ ? session_.snapshot().at(view_.name).table : nullptr;
    View view = start_view(planned);
    const ViewDefinition& definition = planned.definition;
    std::optional<Arrivals> arrivals = arrivals_of(definition, planned.plan, {});
    if (arrivals) arrivals->admit_all(newest_);
    replace_rows(planned.schema, [&] { planned.plan ? build(*planned.plan, arrivals, view) : recompute(); });
    if (arrivals) arrivals->finish(view.state);
    report_.mode = RefreshMode::full;
    report_.reason = fmt::format("{}{}{}", reason, reason.empty() || planned.plan ? "" : "; ", definition.full_reason);

    const bool same_definition = reason.empty() && !planned.plan && definition.inputs == stored_->definition->inputs;
    const bool same_table = session_.snapshot().at(view_.name).table == old_table;
    if (same_definition && same_table && view.positions == stored_->positions && !has_new_time()) return;
    if (same_definition) view.definition = stored_->definition;
    store(std::move(view));
  }

  void recompute_if_touched() {
    apply_view_settings(view_.settings, now_, session_.connection());
    InputEdits edits = find_input_edits(session_, view_);
    if (edits.untouched) return redefine(*edits.untouched, positions_of(*edits.untouched));
    is_edited_ = edits.is_any;
    rebuild(plan(), "");
  }

  /// Notes the new columns of the view's inputs. Or gives the reason why its plan does not fit them.
  std::optional<std::string> follow_columns(View& view) {
    const ViewInput* altered = find_altered_input(session_.snapshot(), *view.definition);
    if (altered == nullptr) return std::nullopt;
    is_edited_ = true;
    std::optional<ViewDefinition> definition = *view.definition;
    record_binding(session_, view_, *definition);
    // A `*` in a subquery names every column, though the plan may read few.
    if (definition->binding != view.definition->binding) definition = definition_with_same_plan(session_, view_);
    if (!definition) return fmt::format("the columns of {} changed", altered->name);
    view.definition = std::make_shared<const ViewDefinition>(std::move(*definition));
    return std::nullopt;
  }

  /// Gathers each input's changes, and notes its new columns. Or gives the reason why the state cannot follow them.
  std::optional<std::string> catch_up_on_inputs(View& view, std::vector<TableHistory>& histories) {
    if (std::optional<std::string> obstacle = follow_columns(view)) return obstacle;
    if (!view.has_state && view_.settings.check) return "its state was not kept up to date";
    if (!view.has_state) return "it comes from an older version, whose state is not kept";
    if (const auto input = find_rekeyed_input(session_.transaction(), view))
      return fmt::format("the key of {} changed", *input);
    for (const ViewInput& input : view.definition->inputs) {
      const ReadPosition& position = view.positions[histories.size()];
      std::optional<TableHistory> history = unread_history(session_.transaction(), input, position);
      if (!history) return fmt::format("the history of {} after version {} has expired", input.name, position.version);
      is_edited_ = is_edited_ || has_edited_values(session_.snapshot().at(input.name), *history);
      histories.push_back(std::move(*history));
    }
    return std::nullopt;
  }

  using Maintain = std::function<void(OutputProgress* progress)>;

  /// Has `work` apply the inputs' changes, unless a build is found cheaper, before or on the way. Then it says why.
  std::optional<std::string> maintain_if_cheaper(const Workload& workload, const Maintain& work) {
    if (lost_attempt_) {
      costs_ = lost_attempt_->costs;
      return lost_attempt_->reason;
    }
    RefreshChoice choice(workspace_.tuning, costs_, workload);
    if (std::optional<std::string> reason = choice.reason_to_build()) return reason;
    // The work of other processes can be neither timed nor stopped from here.
    if (runs_elsewhere()) {
      work(nullptr);
      return std::nullopt;
    }
    const Savepoint before = savepoint(choice.has_budget());
    OutputProgress progress;
    const auto allowed_seconds = [&] {
      return choice.allowed_seconds(
          {progress.added, progress.retracted, progress.deleted, progress.unfinished_runs == 0});
    };
    const WorkMeter::Outcome attempt = WorkMeter::run_within(
        workspace_, allowed_seconds, [&] { work(choice.has_budget() ? &progress : nullptr); },
        BusyStopwatch(shared_ != nullptr ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID));
    if (attempt.is_finished) {
      costs_ = choice.after_finishing(attempt.seconds, view_rows());
      return std::nullopt;
    }
    return_to(before);
    costs_ = choice.after_giving_up();
    lost_attempt_ = {choice.reason_for_giving_up(attempt.seconds), costs_};
    return lost_attempt_->reason;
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
    const bool has_grown = can_rebuild && has_outgrown_plan(session_, *view.definition);
    if (has_grown && has_new_side_to_fetch(session_, *stored_plan, *view.definition))
      return rebuild(plan(), "its inputs have grown, so its joins keep fewer rows from now on");
    if (has_grown && has_join_order(*stored_plan)) {
      PlannedView planned = plan();
      if (!planned.plan || join_order(*planned.plan) != join_order(*stored_plan)) {
        return rebuild(std::move(planned), "its inputs have grown, so its joins were ordered again");
      }
      planned.definition.plan = view.definition->plan;
      // The stored plan may have the sides of a join the other way round, and only the earlier sizes give it again.
      for (std::size_t i = 0; i < planned.definition.inputs.size(); ++i) {
        const ViewInput& earlier = view.definition->inputs[i];
        planned.definition.inputs[i].assumed_rows = earlier.assumed_rows.value_or(earlier.planned_rows);
      }
      view.definition = std::make_shared<const ViewDefinition>(std::move(planned.definition));
    }

    Savepoint before = savepoint(is_edited_);
    const Maintain work = [&](OutputProgress* progress) {
      maintain(*stored_plan, InputChanges(std::move(histories), view.positions, shared_), arrivals, view, progress);
    };
    if (!can_rebuild || !has_choice()) {
      work(nullptr);
    } else if (const auto reason = maintain_if_cheaper(measure_workload(histories, view_rows()), work)) {
      view.state.clear();
      arrivals.reset();
      return rebuild(plan(), *reason);
    }
    // An edit that has replaced many rows may have changed few columns. Finding those reads the whole view.
    if (is_edited_ && std::min(report_.inserted, report_.deleted) > view_rows() / 8) {
      restate_as_edit(session_, std::move(*before.writes), report_);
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
  std::optional<LostAttempt> lost_attempt_;
  /// The view before this refresh. Null if it is new.
  std::shared_ptr<const View> stored_;
  /// The newest time in the column of `arrives_within`, once the changes have been admitted.
  std::optional<Nanoseconds> newest_;
  /// Whether the view's query or an input's columns have changed, so that a rebuild may find some columns as they were.
  bool is_edited_ = false;
  Borrowing borrowing_ = Borrowing::any;
  /// Null unless other views are being refreshed beside this one.
  SharedWork* shared_ = nullptr;
  bool needs_build_ = false;
  ViewCosts costs_;
  ViewReport report_;
};

}  // namespace

bool is_defined_as(const Snapshot& snapshot, const ViewSpecification& view) {
  const Relation* relation = snapshot.find(view.name);
  return relation != nullptr && relation->view && relation->view->definition->settings == view.settings;
}

ViewReport refresh_view(Session& session, const ViewSpecification& view, Timestamp now, bool full,
                        const std::optional<LostAttempt>& lost) {
  const Stopwatch stopwatch;
  session.database().report_progress("refreshing " + view.name);
  ViewReport report =
      with_explained_failure(session, view, now, [&] { return ViewRefresh(session, view, now, lost).run(full); });
  report.seconds = stopwatch.seconds();
  return report;
}

std::optional<ViewReport> try_refresh_beside(Session& session, const ViewSpecification& view, Timestamp now,
                                             SharedWork& shared, std::optional<LostAttempt>& lost) {
  const Stopwatch stopwatch;
  std::optional<ViewReport> report = ViewRefresh(session, view, now).run_beside(shared, lost);
  if (report) report->seconds = stopwatch.seconds();
  return report;
}

std::optional<std::string> plan_without_running(Session& session, const ViewSpecification& view, Timestamp now,
                                                bool full) {
  return with_explained_failure(session, view, now,
                                [&] { return ViewRefresh(session, view, now).plan_without_running(full); });
}

ViewReport accept_as_empty(Session& session, const ViewSpecification& view, Timestamp now) {
  return ViewRefresh(session, view, now).accept_as_empty();
}

}  // namespace lakelet
