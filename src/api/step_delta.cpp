// Makes the Delta that a step reads. A full delta reads its table only as it is consumed.
#include "api/step_runs.h"
#include "columnar/row_collector.h"
#include "columnar/row_source.h"
#include "query/results/rows.h"
#include "query/results/table_state.h"
#include "steps/window.h"
#include "table/net_rows.h"
#include "table/table_scan.h"

namespace lakelet {

struct Delta::State {
  Result zset;
  Result upserts;
  Result deletes;
  bool is_full = false;
  std::vector<std::string> pk;
  std::uint64_t keys_count = 0;
};

namespace {

/// Returns the session's snapshot, with `relation` in place of the latest version of that table.
SnapshotPtr snapshot_with(Session& session, const Relation& relation) {
  auto snapshot = std::make_shared<Snapshot>(session.snapshot());
  Relation& latest = snapshot->relations.at(relation.name);
  // A split finds its table by the snapshot's version.
  if (latest.table != relation.table) snapshot->version = relation.table->version;
  latest = relation;
  return snapshot;
}

/// Streams a whole table with weights. With a key, each weight is 1; without one, a sort adds up the equal rows.
class WholeZsetStream final : public ChunkStream {
 public:
  WholeZsetStream(const DatabasePtr& database, const SnapshotPtr& snapshot, const std::string& name)
      : session_(database, snapshot), relation_(snapshot->at(name)) {}

  ClientContext& context() override { return session_.connection().context(); }
  DataChunk* next() override {
    if (!std::exchange(started_, true)) start();
    return netted_ ? netted_->next() : session_.connection().fetch();
  }

 private:
  void start() {
    const Schema& schema = *relation_.table->schema;
    if (schema.key_kind == KeyKind::primary) {
      session_.connection().start({"SELECT *, 1::BIGINT FROM " + QualifiedName::parse(relation_.name).sql()});
      return;
    }
    NetRows net(session_.workspace(), schema.visible_fields());
    scan_table(session_.workspace(), *relation_.table, {.fields = schema.visible_fields()},
               [&](DataChunk& rows) { net.add(rows, 1); });
    RowCollector zset(context(), zset_fields(schema));
    net.drain([&](ByteView /*key*/, ByteView row, Weight weight) { zset.add_weighted(row, weight); });
    netted_.emplace(zset.finish());
  }

  Session session_;
  Relation relation_;
  bool started_ = false;
  std::optional<BufferedSource> netted_;
};

class WholeZset final : public Result::Rows {
 public:
  WholeZset(Session& session, const Relation& relation)
      : Rows(session.shared_database(), zset_fields(*relation.table->schema), true),
        snapshot_(snapshot_with(session, relation)),
        name_(relation.name) {}

  std::unique_ptr<ChunkStream> open() const override {
    return std::make_unique<WholeZsetStream>(database, snapshot_, name_);
  }

 private:
  SnapshotPtr snapshot_;
  std::string name_;
};

}  // namespace

Scan scan_relation(Session& session, const Relation& relation) {
  return make_table(session.shared_database(), snapshot_with(session, relation), relation.name).scan();
}

Delta make_delta(Session& session, const OpenRun::Window& window) {
  const DatabasePtr& database = session.shared_database();
  const TablePtr& table = window.relation.table;
  std::vector<std::string> pk = names_of(*table->schema, table->schema->pk);
  if (auto rows = window.since ? read_window(session, table, *window.since) : std::nullopt) {
    return Delta(std::make_shared<const Delta::State>(
        Delta::State{make_result(database, rows->zset), make_result(database, rows->upserts),
                     make_result(database, rows->deletes), false, std::move(pk), rows->keys_count}));
  }
  const BufferedRows none = make_buffered_rows(session.workspace().context, deleted_fields(*table->schema));
  return Delta(std::make_shared<const Delta::State>(Delta::State{
      Result(std::make_shared<WholeZset>(session, window.relation)), scan_relation(session, window.relation),
      make_result(database, none), true, std::move(pk), table->row_count}));
}

Delta::Delta(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Result Delta::zset() const { return state_->zset; }

Result Delta::upserts() const { return state_->upserts; }

Result Delta::deletes() const { return state_->deletes; }

bool Delta::is_full() const { return state_->is_full; }

std::vector<std::string> Delta::pk() const { return state_->pk; }

std::uint64_t Delta::keys_count() const { return state_->keys_count; }

}  // namespace lakelet
