#include "sinks/contracts.h"

#include <duckdb/parser/parser.hpp>

#include "catalog/history.h"
#include "plan/translation/bound_query.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

/// A lake that was restored from a backup uses its version numbers again, but not at the same times.
std::string view_id_at(Log& log, const std::string& table_id, Version version) {
  return fmt::format("{}@{}", table_id, log.read_commit(version)->time.time_since_epoch().count());
}

/// Returns the query without its layout and comments.
std::string normal_form(const std::string& query) {
  duckdb::Parser parser;
  parser.ParseQuery(query);
  return parser.statements.size() == 1 && parser.statements[0]->type == duckdb::StatementType::SELECT_STATEMENT
             ? parser.statements[0]->ToString()
             : query;
}

class ContractBuilder {
 public:
  ContractBuilder(Log& log, Contract& contract) : log_(log), contract_(contract) {}

  /// Adds a view's inputs to the contract. Returns a fingerprint of its definition and those of the views it reads.
  std::string visit(const Snapshot& snapshot, const Relation& relation) {
    const auto [known, is_new] = plans_.try_emplace({relation.name, relation.version});
    if (!is_new) return known->second;
    const View& view = *relation.view;
    if (view.definition->stability != Stability::inputs_only) {
      contract_.epoch.time = std::max(contract_.epoch.time, std::optional(view.refreshed_at));
    }
    std::set<std::string> parts;
    for (std::size_t i = 0; i < view.positions.size(); ++i) {
      parts.insert(visit_input(snapshot, view.definition->inputs[i], view.positions[i].version));
    }
    for (const auto& [key, meaning] : view.definition->uses) {
      if (meaning != 0) parts.insert(fmt::format("{:?} {}", StringUtil::Lower(key), meaning));
    }
    const ViewSettings& settings = view.definition->settings;
    RunningFingerprint fingerprint;
    fingerprint.append(
        fmt::format("{:?} {:?} {}", normal_form(settings.query), settings.time_zone, fmt::join(parts, " ")));
    return known->second = fingerprint.hex();
  }

 private:
  SnapshotPtr retained_snapshot(Version version) const {
    try {
      return snapshot_at(log_, {version});
    } catch (const NotFoundError&) {
      return nullptr;
    }
  }

  std::string visit_input(const Snapshot& snapshot, const ViewInput& input, Version version) {
    const Relation* relation = snapshot.find_by_id(input.table_id);
    const bool is_table = relation != nullptr && !relation->view && !relation->source;
    SnapshotPtr then;
    // Another writer has got ahead of the view.
    if (!is_table && (relation == nullptr || relation->table->changed != version)) {
      then = retained_snapshot(version);
      relation = then ? then->find_by_id(input.table_id) : nullptr;
    }
    // After a rollback, that version may have expired or be another branch's. The input then counts as a table.
    if (relation == nullptr || (then && relation->table->changed != version)) {
      contract_.epoch.versions[input.name] = static_cast<OutsideVersion>(version);
      contract_.table_ids[input.name] = input.table_id;
      return "";
    }
    if (relation->view) {
      return StringUtil::Lower(input.name) + " " + visit(then ? *then : snapshot, *relation);
    }
    const OutsidePosition own{input.table_id, static_cast<OutsideVersion>(version)};
    const OutsidePosition position = relation->source ? relation->source->outside.value_or(own) : own;
    contract_.epoch.versions[relation->name] = position.version;
    contract_.table_ids[relation->name] = position.table_id;
    return "";
  }

  Log& log_;
  Contract& contract_;
  std::map<std::pair<std::string, Version>, std::string> plans_;
};

/// Whether a commit of this very lake made the view's rows that the contract is for. The log's floor keeps the time of
/// each commit from which a change can still start. Any other is taken for our own, and so leads to an overwrite.
bool is_from_this_lake(Log& log, const Relation& view, const Contract& contract) {
  const std::string table_id = contract.view_id.substr(0, contract.view_id.find('@'));
  if (contract.view_version == 0 || contract.view_version > log.latest()->version) return false;
  if (log.read_commit(contract.view_version)->is_forgotten) return table_id == view.table->id;
  return view_id_at(log, table_id, contract.view_version) == contract.view_id;
}

bool has_lake_versions(const Snapshot& snapshot, const Epoch& epoch) {
  return std::ranges::any_of(epoch.versions, [&](const auto& input) {
    const Relation* relation = snapshot.find(input.first);
    return relation == nullptr || !relation->source || !relation->source->outside;
  });
}

std::optional<TableHistory> history_after(Log& log, const Relation& view, const Contract& held) {
  if (!held.view_id.starts_with(view.table->id + "@") || log.read_commit(held.view_version)->is_forgotten)
    return std::nullopt;
  auto found = table_history(log, held.view_version, view.table);
  auto* history = std::get_if<TableHistory>(&found);
  if (history == nullptr) return std::nullopt;
  // A view keeps its table when its columns change, and a change cannot bring a sink other columns.
  if (std::ranges::any_of(history->changes, &Change::may_alter) &&
      !same_columns(*history->earlier()->schema, *view.table->schema))
    return std::nullopt;
  return std::move(*history);
}

}  // namespace

Contract contract_for(Log& log, const Snapshot& snapshot, const Relation& view, const std::string& app_id) {
  const Version version = view.table->changed;
  Contract contract{.app_id = app_id, .view_id = view_id_at(log, view.table->id, version), .view_version = version};
  contract.plan = ContractBuilder(log, contract).visit(snapshot, view);
  return contract;
}

Delivery choose_delivery(Log& log, const Relation& view, const Contract& wanted, const std::optional<Contract>& held,
                         const LatestVersion& latest) {
  if (!held || held->app_id != wanted.app_id) return {};
  if (*held == wanted) return {SinkAction::already_committed};
  const bool is_own = is_from_this_lake(log, view, *held);
  if (is_own && held->view_version > wanted.view_version) {
    // The lake itself has moved on, perhaps to another plan, and the writer that moved it has written the sink.
    const SnapshotPtr head = log.head();
    const Relation* current = head->find(view.name);
    if (current != nullptr && current->table->changed >= held->view_version) return {SinkAction::already_committed};
  }
  const bool is_rolled_back = is_own && held->view_version < wanted.view_version &&
                              log.read_commit(wanted.view_version)->operation == "rollback";
  // Another plan replaces the sink's rows, unless it comes from a rollback, or from an edit further up that left the
  // view's rows alone.
  const bool is_replanned = held->plan != wanted.plan;
  const bool can_go_on = is_rolled_back || (is_own && held->view_version == wanted.view_version &&
                                            view.origin.changed.version <= held->view_version);
  if ((is_replanned && !can_go_on) || held->table_ids != wanted.table_ids) return {};
  // A copy of this lake wrote it, whose version numbers say nothing about ours.
  if (!is_own && has_lake_versions(*log.head(), wanted.epoch)) return {};

  const bool has_newer_rows = is_own && held->view_version < wanted.view_version;
  bool is_behind = held->epoch.versions == wanted.epoch.versions && held->epoch.time > wanted.epoch.time;
  for (const auto& [input, version] : held->epoch.versions) {
    const auto own = wanted.epoch.versions.find(input);
    if (own != wanted.epoch.versions.end() && own->second >= version) continue;
    if (is_rolled_back) continue;
    if (has_newer_rows || latest(input, version).value_or(version) < version) return {};
    is_behind = true;
  }
  if (!has_newer_rows && (is_behind || (held->epoch == wanted.epoch && !is_replanned)))
    return {SinkAction::already_committed};
  std::optional<TableHistory> history = is_own ? history_after(log, view, *held) : std::nullopt;
  return {history ? SinkAction::change : SinkAction::overwrite, std::move(history)};
}

void check_reproducible(Session& session, const Relation& view, const Sink& sink) {
  if (!sink.reproducible().floats) return;
  const ViewDefinition& definition = *view.view->definition;
  apply_view_settings(definition.settings, view.view->refreshed_at, session.connection());
  const BoundQuery query = bind_query(session.connection(), ViewSpecification{view.name, definition.settings}.sql());
  const auto refuse = [&](const std::string& problem, const char* remedy) {
    throw InvalidInputError(fmt::format("the sink {} asks for rows that a rerun reproduces, but in {}, {}", sink.name(),
                                        view.name, problem),
                            fmt::format("{}, or leave reproducible out", remedy));
  };
  if (query.stability == Stability::unrepeatable) {
    refuse(query.unstable_construct + " can differ from run to run", "compute that in a step");
  }
  if (!definition.plan && !query.rounding_aggregate.empty()) {
    refuse(fmt::format("the rounding of {}() follows the order of the rows", query.rounding_aggregate),
           "have it refreshed incrementally");
  }
  for (const ViewInput& input : definition.inputs) {
    const Relation& relation = session.snapshot().at(input.name);
    if (relation.view) check_reproducible(session, relation, sink);
  }
}

}  // namespace lakelet
