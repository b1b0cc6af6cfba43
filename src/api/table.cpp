// What a Table says about itself, its blobs and its maintenance. Scans and writes have files of their own.
#include "lakelet/table.h"

#include <future>

#include "api/calls.h"
#include "catalog/history.h"
#include "columnar/casts/type_growth.h"
#include "query/results/rows.h"
#include "query/results/table_state.h"
#include "table/blobs.h"
#include "table/change_plan.h"
#include "upkeep/maintenance.h"

namespace lakelet {

struct MaintenanceTask::State {
  std::shared_future<std::vector<Version>> versions;
  std::function<bool()> should_cancel;
};

namespace {

/// Keeps the lake open for as long as `Part`, which refers to it.
template <class Part>
struct WithDatabase {
  DatabasePtr database;
  Part part;
};

}  // namespace

MaintenanceTask::MaintenanceTask(std::shared_ptr<State> state) : state_(std::move(state)) {}

bool MaintenanceTask::wait_for(std::chrono::microseconds time) const {
  constexpr std::chrono::microseconds interval(20'000);
  for (Cancellation cancellation(state_->should_cancel);; time -= interval) {
    if (state_->versions.wait_for(std::min(time, interval)) == std::future_status::ready) return true;
    if (time <= interval) return false;
    if (cancellation.requested()) throw CancelledError("cancelled", "the maintenance goes on in the background");
  }
}

std::vector<Version> MaintenanceTask::result() const {
  wait_for(std::chrono::microseconds::max());
  return state_->versions.get();
}

std::string Table::name() const { return state_->relation.name; }

std::optional<Version> Table::version() const {
  return state_->is_committed() ? std::optional(state_->relation.table->version) : std::nullopt;
}

std::optional<std::string> Table::address() const {
  return state_->is_committed() ? std::optional(fmt::format("{}@v{}", name(), *version())) : std::nullopt;
}

TableIdentity Table::identity() const { return {state_->relation.table->id}; }

std::vector<Column> Table::schema() const { return columns_of(state_->relation.table->schema->visible_fields()); }

Result Table::expected_columns() const {
  return run_call_on(*state_, [&](Session& session) {
    Fields fields = state_->relation.table->schema->visible_fields();
    for (Field& field : fields) field.type = known_type(field);
    return make_result(state_->database, make_buffered_rows(session.user_connection().context(), fields), true);
  });
}

std::vector<std::string> Table::pk() const {
  const Schema& schema = *state_->relation.table->schema;
  return names_of(schema, schema.pk);
}

std::vector<std::string> Table::partition_by() const {
  const Schema& schema = *state_->relation.table->schema;
  return names_of(schema, schema.layout.partition_by);
}

std::vector<std::string> Table::cluster_by() const {
  const Schema& schema = *state_->relation.table->schema;
  return names_of(schema, schema.cluster_by());
}

std::uint64_t Table::row_count() const { return state_->relation.table->row_count; }

std::vector<std::string> Table::files() const {
  std::vector<std::string> paths;
  for (const FragmentPtr& fragment : state_->relation.table->fragments) {
    paths.push_back(fragment_path(state_->database->store(), *fragment));
  }
  return paths;
}

bool Table::operator==(const Table& other) const {
  return state_ == other.state_ ||
         (state_->is_committed() && version() == other.version() && identity() == other.identity());
}

Table Table::latest() const {
  const CallScope scope(state_->database->options().should_cancel);
  state_->database->check_process();
  return make_table(state_->database, state_->database->log().head(), name());
}

std::vector<TableSnapshot> Table::snapshots() const {
  const CallScope scope(state_->database->options().should_cancel);
  state_->database->check_process();
  const Relation* committed = state_->draft ? state_->draft->base->find(name()) : &state_->relation;
  if (committed->table->version == pending_version) return latest().snapshots();
  return list_table_versions(state_->database->log(), *committed->table);
}

std::vector<Column> Table::sql_columns(ArrowStream data) const {
  return run_call_on(*state_, [&](Session& session) { return columns_of(session, std::move(data)); });
}

Blob Table::write_blob(const std::string& media_type, std::uint64_t max_bytes, const ByteSource& source) const {
  const CallScope scope(state_->database->options().should_cancel);
  Session session(state_->database, state_->snapshot);
  state_->database->check_writable();
  Blob blob = lakelet::write_blob(session.workspace(), media_type, max_bytes, source);
  using Held = WithDatabase<std::shared_ptr<const void>>;
  blob.lease = std::make_shared<const Held>(Held{state_->database, std::move(blob.lease)});
  return blob;
}

Blob Table::stat_blob(const Blob& blob) const {
  read_blob(blob);
  return blob;
}

BlobStream Table::read_blob(const Blob& blob, std::optional<ByteRange> range) const {
  const CallScope scope(state_->database->options().should_cancel);
  using Held = WithDatabase<BlobReader>;
  auto held = std::make_shared<Held>(Held{state_->database, BlobReader(state_->database->store(), blob, range)});
  return BlobStream([held](char* buffer, std::size_t size) {
    const CallScope reading(held->database->options().should_cancel);
    return held->part.read(buffer, size);
  });
}

std::optional<MaintenanceTask> Table::maintain() const {
  const DatabasePtr& database = state_->database;
  database->check_process();
  database->check_writable();
  auto outcome = std::make_shared<std::promise<std::vector<Version>>>();
  MaintenanceTask task(
      std::make_shared<MaintenanceTask::State>(outcome->get_future(), database->options().should_cancel));
  const std::string id = identity().table_id;
  const auto job = [held = database, id, outcome]() mutable {
    try {
      // The lake is let go before the result is given, so that its last owner is not this thread.
      std::vector<Version> versions = maintain_table(std::exchange(held, nullptr), id);
      outcome->set_value(std::move(versions));
    } catch (...) {
      outcome->set_exception(std::current_exception());
    }
  };
  return database->background().add(id, job) ? std::optional(std::move(task)) : std::nullopt;
}

}  // namespace lakelet
