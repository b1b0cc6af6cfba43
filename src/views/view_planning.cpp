#include "views/view_planning.h"

#include "plan/sharding/sharding.h"
#include "plan/stored_plan.h"
#include "plan/translation/translation.h"
#include "views/retirement/bound.h"
#include "views/shards/shard_key.h"

namespace lakelet {
namespace {

/// Fills in the plan, or gives what stands in its way.
std::optional<std::string> try_incremental(ClientContext& context, BoundQuery& query, const ShardKey& shard_key,
                                           PlannedView& planned) {
  if (query.stability == Stability::unrepeatable) return query.unstable_construct + " can differ from run to run";
  try {
    auto [plan, unordered] = plan_incrementally(context, query, types_of(planned.schema.fields));
    // Recomputing gives the rows that DuckDB would. Whoever insists on a plan gets others that are just as valid.
    if (!unordered.empty() && planned.definition.settings.refresh == RefreshPolicy::automatic) {
      return unordered + " depends on the order of the rows";
    }
    if (!shard_key.empty()) shard_plan(plan, shard_key);
    planned.plan_bytes = write_plan(std::move(plan));
    planned.plan = read_plan(context, planned.plan_bytes);
  } catch (const NoDeltaRule& construct) {
    return fmt::format("there is no incremental rule for {}", construct.what());
  } catch (const duckdb::NotImplementedException& error) {
    return "a part of its plan cannot be stored: " + duckdb::ErrorData(error).RawMessage();
  } catch (const duckdb::SerializationException& error) {
    return "a part of its plan cannot be stored: " + duckdb::ErrorData(error).RawMessage();
  }
  return std::nullopt;
}

std::size_t count_joins(const Node& node) {
  std::size_t joins = std::holds_alternative<JoinNode>(node.operation) ? 1 : 0;
  for (const Node& input : node.inputs) joins += count_joins(input);
  return joins;
}

bool reads_fixed_version(const Node& node) {
  return std::holds_alternative<FixedScanNode>(node.operation) || std::ranges::any_of(node.inputs, reads_fixed_version);
}

void add_fields(ViewInput& input, const Fields& fields) {
  for (const Field& field : fields) {
    if (!contains(input.fields, field.id)) input.fields.push_back(field.id);
  }
}

/// Plans the view by the optimizer's row counts. Throws NotShardable if the resulting join order cannot be sharded.
PlannedView plan_by_estimates(Session& session, const ViewSpecification& view) {
  const SqlText sql = view.sql();
  BoundQuery query = bind_query(session.connection(), sql);
  PlannedView planned{make_schema(sql.origin, query.columns),
                      {view.settings, {}, query.stability, engine_version(), std::nullopt, ""}};
  planned.schema.key_kind = KeyKind::row;
  planned.definition.uses = query.uses;

  const std::optional<BoundedColumn> bounded = find_bounded_column(session.snapshot(), view, query.inputs);
  const std::vector<NamedColumns> named = named_columns(query);

  const ShardKey shard_key = find_shard_key(session.snapshot(), view, query.inputs);
  std::optional<std::string> obstacle = "it has refresh = full";
  if (view.settings.refresh != RefreshPolicy::full) {
    obstacle = with_lakelet_errors(
        [&] { return try_incremental(session.connection().context(), query, shard_key, planned); }, sql);
  }
  if (obstacle && !shard_key.empty()) {
    throw UnsupportedError(
        fmt::format("{}: it cannot be sharded, since it must be recomputed: {}", sql.origin, *obstacle),
        "rewrite that part, as with an ORDER BY where the order counts, or leave shard_by out");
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
  if (bounded) {
    // A change of these fields can be late, whether or not an operator needs the time.
    ViewInput& input = planned.definition.inputs[bounded->input];
    for (const NamedColumns& scan : named) {
      if (obstacle && scan.followed_table == input.table_id) add_fields(input, scan.fields);
    }
    add_fields(input, {bounded->field});
  }
  for (const auto& [input, key] : shard_key) add_fields(planned.definition.inputs[input], key);
  return planned;
}

}  // namespace

void apply_view_settings(const ViewSettings& settings, Timestamp now, Connection& connection) {
  connection.set_time_zone(settings.time_zone);
  connection.set_time(now);
}

std::optional<PlannedView> plan_with_earlier_sizes(Session& session, const ViewSpecification& view) {
  std::map<std::string, std::uint64_t, NameOrder> assumed_rows;
  for (const ViewInput& input : session.snapshot().at(view.name).view->definition->inputs) {
    assumed_rows[input.name] = input.assumed_rows.value_or(input.planned_rows);
  }
  const LookupScope lookups(session.connection(), {.assumed_rows = assumed_rows});
  try {
    PlannedView planned = plan_by_estimates(session, view);
    for (ViewInput& input : planned.definition.inputs) {
      if (assumed_rows.contains(input.name)) input.assumed_rows = assumed_rows.at(input.name);
    }
    return planned;
  } catch (const NotShardable&) {
    return std::nullopt;
  }
}

PlannedView plan_view(Session& session, const ViewSpecification& view) {
  try {
    return plan_by_estimates(session, view);
  } catch (const NotShardable& obstacle) {
    // Whether a query can be sharded may depend on its join order, and so on its tables' sizes. A view that was
    // accepted must stay so however those change.
    if (is_defined_as(session.snapshot(), view)) {
      if (std::optional<PlannedView> planned = plan_with_earlier_sizes(session, view)) return std::move(*planned);
    }
    throw UnsupportedError(fmt::format("{}: it cannot be sharded by {}: {}", view.sql().origin,
                                       fmt::join(view.settings.shard_by->key, ", "), obstacle.what()),
                           obstacle.hint());
  }
}

std::optional<Plan> read_view_plan(Session& session, const ViewDefinition& definition) {
  if (!definition.plan) return std::nullopt;
  return read_plan(session.connection().context(), session.workspace().staging.read(*definition.plan).view());
}

std::vector<Index> empty_state(const ViewDefinition& definition, const Plan& plan) {
  const auto& sharding = definition.settings.shard_by;
  return std::vector<Index>(plan.state_count * (sharding ? sharding->shards + 2 : 1));
}

bool can_plan_again(Session& session, const ViewSpecification& view, const Plan& plan) {
  if (!reads_fixed_version(plan.root) && std::ranges::none_of(plan.shared, reads_fixed_version)) return true;
  try {
    bind_query(session.connection(), view.sql());
    return true;
  } catch (const NotFoundError&) {
    session.connection().roll_back();
    return false;
  }
}

bool has_outgrown_plan(Session& session, const ViewDefinition& definition) {
  constexpr std::uint64_t growth = 4;
  const auto has_grown = [&](const ViewInput& input) {
    const std::uint64_t rows = session.snapshot().at(input.name).table->row_count;
    return rows > growth * input.planned_rows && rows >= session.workspace().tuning.replan_rows;
  };
  return std::ranges::any_of(definition.inputs, has_grown);
}

bool has_join_order(const Plan& plan) { return !plan.shared.empty() || count_joins(plan.root) > 1; }

}  // namespace lakelet
