#include "lakelet/lake.h"

#include "api/loading.h"
#include "api/opening.h"
#include "api/rows.h"
#include "api/script.h"
#include "connectors/sources.h"
#include "pipeline/inspection.h"
#include "pipeline/refresh.h"
#include "query/definitions.h"

namespace lakelet {

class Lake::State {
 public:
  State(std::string uri, DatabasePtr database) : uri_(std::move(uri)), database_(std::move(database)) {}

  const std::string& uri() const { return uri_; }

  DatabasePtr database() {
    const std::scoped_lock lock(mutex_);
    if (!database_) throw InvalidInputError(fmt::format("the lake at {} is closed", uri_), "open it again");
    database_->check_process();
    return database_;
  }
  SnapshotPtr head() { return database()->log().head(); }

  /// Runs one call in a session of its own.
  template <class Work>
  auto call(Work work) {
    return with_lakelet_errors([&] {
      Session session(database());
      return work(session);
    });
  }

  void close() {
    DatabasePtr released;
    const std::scoped_lock lock(mutex_);
    released.swap(database_);
  }

 private:
  std::string uri_;
  std::mutex mutex_;
  DatabasePtr database_;
};

namespace {

/// As the session's last commit left it.
Table committed_table(Session& session, const std::string& name) {
  return make_table(session.shared_database(), session.base(), name);
}

std::vector<std::string> names_in(const Snapshot& snapshot, bool views) {
  std::vector<std::string> names;
  for (const auto& [name, relation] : snapshot.relations) {
    if ((relation.view != nullptr) == views) names.push_back(name);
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

Version Lake::version() const { return state_->head()->version; }

Result Lake::sql(const std::string& text, const std::vector<Parameter>& params) {
  return state_->call([&](Session& session) { return run_script(session, text, to_parameters(params)); });
}

Result Lake::sql(const std::string& text, SqlInputs inputs) {
  return state_->call([&](Session& session) {
    for (auto& [name, data] : inputs.tables) {
      check_name_part(name);
      session.user_connection().private_tables[name] = buffer_stream(session, std::move(data));
    }
    Parameters parameters;
    if (inputs.params) parameters = to_parameters(session, std::move(inputs.params));
    return run_script(session, text, parameters);
  });
}

Table Lake::create_table(const std::string& name, ArrowStream data, TableOptions options) {
  return state_->call([&](Session& session) {
    create_table_from(session, canonical_name(name), std::move(data), std::move(options));
    return committed_table(session, canonical_name(name));
  });
}

Table Lake::table(const std::string& name, const AsOf& as_of) const {
  if (as_of.version && as_of.timestamp) throw InvalidInputError("both a version and a time were given", "give one");
  const DatabasePtr database = state_->database();
  const SnapshotPtr snapshot = database->log().snapshot_at(as_of);
  if (as_of.version || as_of.timestamp) relation_as_of(*snapshot, canonical_name(name));
  return make_table(database, snapshot, canonical_name(name));
}

Table Lake::append(const std::string& name, ArrowStream data) {
  return state_->call([&](Session& session) {
    append_to(session, canonical_name(name), std::move(data));
    return committed_table(session, canonical_name(name));
  });
}

std::vector<std::string> Lake::tables() const { return names_in(*state_->head(), false); }

std::vector<std::string> Lake::views() const { return names_in(*state_->head(), true); }

void Lake::drop(const std::string& name, bool cascade) {
  state_->call([&](Session& session) {
    session.transact("drop", [&] { drop_relation(session, canonical_name(name), cascade); });
  });
}

Table Lake::create_view(const std::string& name, const std::string& query, const ViewOptions& options) {
  return state_->call([&](Session& session) {
    session.transact("create", [&] {
      define_view(session, {name, {query, options.refresh}}, options.replace);
      settle_views(session);
    });
    return committed_table(session, canonical_name(name));
  });
}

Report Lake::refresh(const RefreshOptions& options) {
  return state_->call([&](Session& session) {
    Report report;
    session.transact("refresh", [&] {
      report = lakelet::refresh(session, {.options = options, .pull = pull_source});
      settle_views(session);
    });
    report.version = session.snapshot().version;
    return report;
  });
}

Explanation Lake::explain(const std::string& name) const {
  return state_->call(
      [&](Session& session) { return explain_view(session, session.snapshot().view_at(canonical_name(name))); });
}

Verification Lake::verify(const std::vector<std::string>& names) const {
  const DatabasePtr database = state_->database();
  const SnapshotPtr snapshot = database->log().head();
  Verification verification;
  for (const std::string& name : names.empty() ? names_in(*snapshot, true) : names) {
    const Relation& view = snapshot->view_at(canonical_name(name));
    ViewVerification& outcome = verification.views.emplace_back(ViewVerification{view.name});
    if (view.view->definition->stability == Stability::unrepeatable) {
      outcome.skipped = "its query can give other rows each time that it runs";
      continue;
    }
    BufferedRows wrong = with_lakelet_errors([&] { return find_wrong_rows(database, *snapshot, view); });
    outcome.differing_rows = wrong.rows->Count();
    if (outcome.differing_rows != 0) outcome.differences = make_result(database, std::move(wrong));
  }
  return verification;
}

StoreCounts Lake::store_counts() const { return state_->database()->store().counts(); }

void Lake::close() { state_->close(); }

}  // namespace lakelet
