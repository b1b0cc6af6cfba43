#include "sinks/delivery.h"

#include "base/concurrency/cancellable_lock.h"
#include "columnar/row_collector.h"
#include "connectors/attaching.h"
#include "query/results/scan_rows.h"
#include "sinks/contracts.h"
#include "table/net_rows.h"

namespace lakelet {
namespace {

LazyRows lazily(Result rows) {
  return [result = std::move(rows)] { return result.to_arrow(); };
}

std::optional<OutsideVersion> latest_version(Database& database, const std::string& input, OutsideVersion held) {
  const SnapshotPtr head = database.log().head();
  const Relation* relation = head->find(input);
  if (relation == nullptr) return std::nullopt;
  if (!relation->source || !relation->source->outside) return static_cast<OutsideVersion>(relation->table->changed);
  const auto attached = attached_source(database, *relation);
  if (!attached) return std::nullopt;
  const CancellableLock turn(attached->turn);
  return attached->connector->changes(held).end;
}

void fill_in_rows(Session& session, const Relation& view, const Delivery& delivery, SinkChange& change) {
  const DatabasePtr& database = session.shared_database();
  const Fields& fields = view.table->schema->fields;
  change.columns = columns_of(fields);
  change.table = lazily(scan_whole_table(database, session.base(), view.name));
  RowCollector inserts(session.workspace().context, fields);
  RowCollector deletes(session.workspace().context, fields);
  if (delivery.history) {
    NetRows net(session.workspace(), fields);
    read_touched_rows(session.workspace(), *delivery.history, fields,
                      [&](DataChunk& rows, Weight weight) { net.add(rows, weight); });
    net.drain([&](ByteView /*key*/, ByteView row, Weight weight) {
      for (Weight copy = 0; copy < std::abs(weight); ++copy) (weight > 0 ? inserts : deletes).add(row);
      (weight > 0 ? change.inserted : change.deleted) += static_cast<std::uint64_t>(std::abs(weight));
    });
  }
  change.deletes = lazily(make_result(database, deletes.finish()));
  change.inserts = change.replace ? change.table : lazily(make_result(database, inserts.finish()));
  if (change.replace) change.inserted = view.table->row_count;
}

SinkWrite write_sink(const DatabasePtr& database, const SnapshotPtr& snapshot, const Relation& view, Sink& sink) {
  Log& log = database->log();
  SinkChange change{.contract = contract_for(log, *snapshot, view, sink.app_id()),
                    .expected = sink.contract(std::nullopt)};
  const Delivery delivery = choose_delivery(
      log, view, change.contract, change.expected,
      [&](const std::string& input, OutsideVersion held) { return latest_version(*database, input, held); });
  if (delivery.action == SinkAction::already_committed) return {sink.name(), delivery.action};
  database->check_writable();
  change.replace = delivery.action == SinkAction::overwrite;
  Session session(database, snapshot);
  // The view may have been given another definition since the sink was added.
  if (change.replace || change.expected->plan != change.contract.plan) check_reproducible(session, view, sink);
  fill_in_rows(session, view, delivery, change);
  std::optional<SinkWrite> write;
  try {
    write = sink.write(change);
  } catch (...) {
    // It may have stored some of the change.
    sink.remember(std::nullopt);
    throw;
  }
  sink.remember(change.contract);
  return write.value_or(SinkWrite{sink.name(), delivery.action, change.inserted, change.deleted});
}

}  // namespace

void record_sink(Session& session, const std::string& view, const Sink& sink, bool from_project) {
  const Relation& relation = session.snapshot().view_at(view);
  SinkRecord record = describe_sink(session.database(), sink, relation.name, from_project);
  for (const auto& [name, other] : session.snapshot().records.sinks) {
    const bool has_its_name = StringUtil::CIEquals(name, sink.name());
    if (other->branch != record.branch || has_its_name == (other->location == record.location)) continue;
    throw InvalidInputError(
        fmt::format("the sink {} already writes {} to {}", name, other->view, other->location),
        fmt::format("give this one another {}, or remove that one first", has_its_name ? "name" : "location"));
  }
  const auto known = find_record(session.snapshot().records.sinks, sink.name());
  const bool is_known = known && *known == record;
  if (!is_known || relation.version == pending_version) check_reproducible(session, relation, sink);
  if (!is_known) session.writable_transaction().set_sink(sink.name(), std::move(record));
}

std::exception_ptr write_sinks(const DatabasePtr& database, const SnapshotPtr& snapshot, const NameSet& views,
                               Report& report) {
  std::exception_ptr first_error;
  for (const auto& [name, record] : snapshot->records.sinks) {
    if (!views.contains(record->view) || record->branch != branch_id(*database)) continue;
    try {
      with_lakelet_errors([&] {
        const auto attached = attached_sink(*database, name, *record);
        if (!attached) return report.detached_sinks.push_back(name);
        database->report_progress("writing the sink " + name);
        const CancellableLock turn(attached->turn);
        report.writes.push_back(write_sink(database, snapshot, snapshot->at(record->view), *attached->connector));
      });
    } catch (const CancelledError&) {
      throw;
    } catch (LakeletError& error) {
      error.locate("sink " + name);
      report.failures.push_back({"sink " + name, error.what(), error.hint()});
      if (!first_error) first_error = std::current_exception();
    }
  }
  return first_error;
}

}  // namespace lakelet
