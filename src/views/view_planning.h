// Decides how a view is kept up to date: by an incremental plan, or by recomputing it, and then why.
#pragma once

#include "plan/plan.h"
#include "views/view_refresh.h"

namespace lakelet {

struct PlannedView {
  Schema schema;
  /// The definition, whose `plan` is yet to be written.
  ViewDefinition definition;
  /// The plan as read back from `plan_bytes`, so that the first build runs just what later refreshes will.
  std::optional<Plan> plan{};
  Bytes plan_bytes{};
};

/// Gives the connection the view's time zone and the time, so that its query means the same to whoever refreshes it.
void apply_view_settings(const ViewSettings& settings, Timestamp now, Connection& connection);

/// Plans the view. Throws UnsupportedError if it must be incremental, or sharded, and cannot be.
PlannedView plan_view(Session& session, const ViewSpecification& view);
/// Plans it by the row counts that gave the stored view its join order. Nothing is returned if that cannot be sharded.
std::optional<PlannedView> plan_with_earlier_sizes(Session& session, const ViewSpecification& view);

/// Reads a view's stored plan. Nothing is returned for a view that is recomputed. A plan is not cached, because
/// some of DuckDB's bound functions hold on to their connection.
std::optional<Plan> read_view_plan(Session& session, const ViewDefinition& definition);
/// Makes the indexes for a build. A sharded view has a set for each shard, and one for each of the other two stages.
std::vector<Index> empty_state(const ViewDefinition& definition, const Plan& plan);

/// Returns false if the query names a version of a table that has expired. Its stored plan then still works, but no
/// other can be made.
bool can_plan_again(Session& session, const ViewSpecification& view, const Plan& plan);

/// Whether an input has grown so much since the join order was chosen that another may now be better.
bool has_outgrown_plan(Session& session, const ViewDefinition& definition);
/// Whether the plan could join in another order. A single join is symmetric, so it has none to choose.
bool has_join_order(const Plan& plan);

}  // namespace lakelet
