#include "pipeline/view_planning.h"

#include "plan/stored_plan.h"
#include "plan/translation.h"

namespace lakelet {
namespace {

/// Fills in the plan, or gives what stands in its way.
std::optional<std::string> try_incremental(duckdb::ClientContext& context, BoundQuery& query, PlannedView& planned) {
  if (query.stability == Stability::time) return query.unstable_construct + " depends on the time";
  if (query.stability == Stability::unrepeatable) return query.unstable_construct + " can differ from run to run";
  Plan plan;
  try {
    plan = plan_incrementally(context, query, types_of(planned.schema.fields));
  } catch (const NoDeltaRule& construct) {
    return fmt::format("there is no incremental rule for {}", construct.what());
  }
  try {
    planned.plan_bytes = write_plan(plan);
    planned.plan = read_plan(context, planned.plan_bytes);
  } catch (const duckdb::Exception& error) {
    return "one of its expressions cannot be stored: " + duckdb::ErrorData(error).RawMessage();
  }
  return std::nullopt;
}

std::size_t count_joins(const Node& node) {
  std::size_t joins = std::holds_alternative<JoinNode>(node.operation) ? 1 : 0;
  for (const Node& input : node.inputs) joins += count_joins(input);
  return joins;
}

}  // namespace

void use_settings_of(const ViewSettings& settings, Timestamp now, Connection& connection) {
  connection.set_time_zone(settings.time_zone);
  connection.set_time(now);
}

PlannedView plan_view(Session& session, const ViewSpecification& view) {
  const SqlText sql = view.sql();
  BoundQuery query = bind_query(session.connection(), sql);
  PlannedView planned{make_schema(sql.origin, query.columns),
                      {view.settings, {}, query.stability, engine_version(), std::nullopt, ""}};
  planned.schema.key_kind = KeyKind::row;

  std::optional<std::string> obstacle = "it has refresh = full";
  if (view.settings.refresh != RefreshPolicy::full) {
    obstacle =
        with_lakelet_errors([&] { return try_incremental(session.connection().context(), query, planned); }, sql);
  }
  if (obstacle && view.settings.refresh == RefreshPolicy::incremental) {
    throw UnsupportedError(fmt::format("{} cannot be refreshed incrementally: {}", sql.origin, *obstacle),
                           R"(rewrite that part, or use refresh = "auto" to have the view recomputed)");
  }
  planned.definition.inputs = std::move(query.inputs);
  if (obstacle) {
    planned.definition.full_reason = *obstacle;
    for (ViewInput& input : planned.definition.inputs) input = {input.name, input.table_id};
  }
  return planned;
}

bool has_outgrown_plan(Session& session, const ViewDefinition& definition, const Plan& plan) {
  constexpr std::uint64_t growth = 4;
  const auto has_grown = [&](const ViewInput& input) {
    const std::uint64_t rows = session.snapshot().at(input.name).table->row_count;
    return rows > growth * input.planned_rows && rows >= session.workspace().tuning.replan_rows;
  };
  // A single join is symmetric, so it has no order to choose.
  return std::ranges::any_of(definition.inputs, has_grown) && count_joins(plan.root) > 1;
}

bool has_same_join_order(const Plan& a, const Plan& b) { return join_order(a.root) == join_order(b.root); }

}  // namespace lakelet
