#include "lakelet/lake.h"

#include "api/loading.h"
#include "api/open_lake.h"
#include "api/opening.h"
#include "api/step_runs.h"
#include "catalog/history.h"
#include "catalog/recovery.h"
#include "commands/commit.h"
#include "commands/refresh.h"
#include "commands/script.h"
#include "commands/view_definition.h"
#include "editing/parts.h"
#include "query/definitions.h"
#include "sources/sources.h"
#include "upkeep/storage_use.h"
#include "views/checks/check_views.h"
#include "views/inspection.h"
#include "views/shards/remote_tasks.h"

namespace lakelet {
namespace {

std::vector<std::string> names_in(const Snapshot& snapshot, bool views) {
  std::vector<std::string> names;
  for (const auto& [name, relation] : snapshot.relations) {
    if ((relation.view != nullptr) == views && relation.check() == nullptr) names.push_back(name);
  }
  return names;
}

}  // namespace

Lake open(const std::string& uri, Options options) {
  return Lake(std::make_shared<Lake::State>(uri, open_database(uri, std::move(options))));
}

std::string library_version() { return LAKELET_VERSION; }

Lake::Lake(std::shared_ptr<State> state) : state_(std::move(state)) {}

const std::string& Lake::uri() const { return state_->uri(); }

const std::string& Lake::branch() const { return state_->branch(); }

Version Lake::version() const { return state_->head()->version; }

Lake Lake::connect(ConnectionOptions options) const {
  return Lake(std::make_shared<State>(uri(), state_->database()->connect(std::move(options))));
}

Result Lake::sql(const std::string& text, const std::vector<Parameter>& params) {
  return state_->call([&](Session& session) { return run_script(session, {text, to_parameters(params)}); });
}

Result Lake::sql(const std::string& text, SqlInputs inputs) {
  return state_->call([&](Session& session) {
    const bool stream = inputs.stream;
    return run_script(session, buffer_sql(session, text, std::move(inputs)), stream);
  });
}

Table Lake::create_table(const std::string& name, ArrowStream data, TableOptions options) {
  return state_->call([&](Session& session) {
    create_table_from(session, canonical_name(name), std::move(data), std::move(options));
    return committed_table(session, canonical_name(name));
  });
}

std::vector<Column> Lake::sql_columns(ArrowStream data) const {
  return state_->call([&](Session& session) { return columns_of(session, std::move(data)); });
}

Table Lake::table(const std::string& name, const AsOf& as_of) const {
  if (as_of.version && as_of.timestamp) throw InvalidInputError("both a version and a time were given", "give one");
  const CalledDatabase database = state_->database();
  const SnapshotPtr snapshot = snapshot_with_table_at(database->log(), canonical_name(name), as_of);
  if (as_of.version || as_of.timestamp) relation_as_of(*snapshot, canonical_name(name));
  return make_table(database, snapshot, canonical_name(name));
}

Table Lake::append(const std::string& name, ArrowStream data) {
  return state_->call([&](Session& session) {
    append_to(session, canonical_name(name), std::move(data));
    return committed_table(session, canonical_name(name));
  });
}

std::string Lake::write_part(const std::string& name, ArrowStream data, const std::string& write_name,
                             TableOptions layout) {
  return state_->call([&](Session& session) {
    return write_part_from(session, canonical_name(name), std::move(data), write_name, std::move(layout));
  });
}

Version Lake::commit_parts(const std::string& name, const std::vector<std::string>& parts,
                           const PartsOptions& options) {
  return state_->call([&](Session& session) {
    PartsCommit parts_commit(session, canonical_name(name), parts, options);
    transact(session, options.overwrite ? "overwrite" : "append", [&] { parts_commit.write(); });
    parts_commit.finish();
    return session.base()->version;
  });
}

Version Lake::recover_write(const std::string& receipt) {
  return state_->call([&](Session& session) {
    session.database().check_writable();
    return lakelet::recover_write(session.workspace(), session.database().log(), session.database().environment(),
                                  read_receipt(receipt));
  });
}

std::vector<std::string> Lake::tables() const { return names_in(*state_->head(), false); }

std::vector<std::string> Lake::views() const { return names_in(*state_->head(), true); }

void Lake::drop(const std::string& name, bool cascade) {
  state_->call([&](Session& session) {
    transact(session, "drop", [&] { drop_relation(session, canonical_name(name), cascade); });
  });
}

void Lake::rename(const std::string& name, const std::string& new_name) {
  state_->call([&](Session& session) {
    transact(session, "rename", [&] { rename_relation(session, canonical_name(name), canonical_name(new_name)); });
  });
}

Table Lake::create_view(const std::string& name, const std::string& query, const ViewOptions& options) {
  return state_->call([&](Session& session) {
    session.run_tasks = options.run_tasks;
    transact(session, "create", [&] {
      define_view(session, specify_view(name, query, options), options.replace);
      declare_checks(session, std::string(session.snapshot().at(canonical_name(name)).name), options.checks);
    });
    return committed_table(session, canonical_name(name));
  });
}

Report Lake::refresh(const RefreshOptions& options) {
  return state_->call([&](Session& session) {
    Report report;
    const auto work = [&] {
      report = lakelet::refresh(session, {.options = options, .pull = pull_source, .earlier = &report});
    };
    lakelet::commit(session, {.operation = "refresh",
                              .work = work,
                              .replay = Replay::only_conflicting,
                              .report = &report,
                              .does_upkeep = true});
    for (std::string& notice : session.database().repair_checkpoints()) report.notices.push_back(std::move(notice));
    return report;
  });
}

std::string Lake::run_task(const std::string& work, std::size_t number) {
  return with_lakelet_errors([&] { return run_remote_task(state_->database(), work, number); });
}

Explanation Lake::explain(const std::string& name) const {
  return state_->call(
      [&](Session& session) { return explain_view(session, session.snapshot().view_at(canonical_name(name))); });
}

StorageUse Lake::storage_use() const { return state_->call(measure_storage); }

Verification Lake::verify(const std::vector<std::string>& names) const {
  const CalledDatabase database = state_->database();
  const SnapshotPtr snapshot = database->log().head();
  Verification verification;
  for (const std::string& name : names.empty() ? names_in(*snapshot, true) : names) {
    const Relation& view = snapshot->view_at(canonical_name(name));
    ViewVerification& outcome = verification.views.emplace_back(ViewVerification{view.name});
    database->report_progress("verifying " + view.name);
    Comparison comparison = with_lakelet_errors([&] { return compare_with_query(database, *snapshot, view); });
    outcome.skipped = comparison.skipped;
    outcome.tied_rows = comparison.tied_rows;
    if (!comparison.wrong_rows) continue;
    outcome.differing_rows = comparison.wrong_rows->rows->Count();
    outcome.differences = make_result(database, std::move(*comparison.wrong_rows));
  }
  return verification;
}

StepRun Lake::run(const std::string& step, const RunOptions& options) {
  return StepRun(std::make_shared<StepRun::State>(state_->database(), step, options));
}

StoreCounts Lake::store_counts() const { return state_->database()->store().counts(); }

void Lake::close() { state_->close(); }

}  // namespace lakelet
