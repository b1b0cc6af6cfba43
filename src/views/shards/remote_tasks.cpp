#include "views/shards/remote_tasks.h"

#include "base/errors.h"
#include "catalog/json/relation_json.h"
#include "catalog/json/writes_json.h"
#include "plan/stored_plan.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

/// Encodes each index as its difference from the one at the same position in `previous`, if that has any.
Json encode_indexes(const std::vector<Index>& indexes, const std::vector<Index>& previous,
                    const TableEncoder& encoder) {
  Json json = Json::array();
  for (const Index& index : indexes)
    json.push_back(encoder.index(index, previous.empty() ? Index() : previous[json.size()]));
  return json;
}

std::vector<Index> decode_indexes(const Json& json, const std::vector<Index>& previous, const TableDecoder& decoder) {
  std::vector<Index> indexes;
  for (const Json& item : json)
    indexes.push_back(decoder.index(item, previous.empty() ? Index() : previous.at(indexes.size())));
  return indexes;
}

Checksum checksum_of(const std::vector<Index>& state) {
  ByteBuffer roots;
  for (const Index& index : state) {
    roots.append_varint(index.size());
    for (const RunPtr& run : index) {
      for (const Segment& segment : run->segments) roots.append_fixed(segment.root.checksum);
    }
  }
  return checksum(roots.view());
}

/// Returns the transaction's writes to the view and to its inputs.
Writes writes_for(const Session& session, const ShardedWork& work) {
  Writes writes = session.transaction().writes();
  NameSet needed{work.view};
  for (const ViewInput& input : work.definition.inputs) needed.insert(input.name);
  std::erase_if(writes.relations, [&](const auto& write) { return !needed.contains(write.first); });
  return writes;
}

Json encode_work(const Session& session, const ShardedWork& work, const TableEncoder& encoder) {
  Json json{{"view", work.view},
            {"definition", encode_definition(work.definition, encoder)},
            {"now", encode_time(work.now)},
            {"stage", static_cast<int>(work.stage)},
            {"readers", work.readers},
            {"state", checksum_of(work.state)},
            {"exchanged", encode_indexes(work.exchanged.runs, {}, encoder)},
            {"writes", encode_writes(writes_for(session, work), *session.base(), encoder)}};
  if (work.inputs.is_build()) return json;
  for (const ReadPosition& position : session.snapshot().at(work.view).view->positions) {
    json["positions"].push_back({position.version, position.changes});
  }
  return json;
}

Json encode_outcome(const TaskOutcome& outcome, const std::vector<Index>& state, const TableEncoder& encoder) {
  return {{"state", encode_indexes(outcome.state, state, encoder)},
          {"sent", encode_indexes(outcome.sent, {}, encoder)},
          {"reached_shards", outcome.reached_shards},
          {"change", encode_pending_change(outcome.change, encoder)},
          {"rows_read", outcome.rows_read},
          {"seconds", outcome.seconds}};
}

TaskOutcome decode_outcome(const Json& json, const std::vector<Index>& state, const TableDecoder& decoder) {
  return {decode_indexes(json.at("state"), state, decoder),
          decode_indexes(json.at("sent"), {}, decoder),
          json.at("reached_shards"),
          decode_pending_change(json.at("change"), decoder),
          json.at("rows_read"),
          json.at("seconds")};
}

/// Ties a reply to its task, since another's would give wrong rows.
std::string task_name(const std::string& work, std::size_t number) {
  return fmt::format("{:x}-{}", checksum(work), number);
}

[[noreturn]] void throw_expired() {
  throw ConflictError("a version that this refresh reads has expired meanwhile", "try again");
}

/// The snapshot on which the refresh began.
SnapshotPtr base_of(Database& database, const Json& order) {
  if (!order.is_object() || !order.contains("engine")) {
    throw InvalidInputError("that is not the work of a task", "pass the work of a TaskSet, whole");
  }
  if (order.at("engine") != engine_version()) {
    throw UnsupportedError("the driver and an executor have different releases of Lakelet",
                           "install the same one everywhere");
  }
  if (order.at("branch") != database.options().branch || !database.leases().exists(order.at("lease"))) {
    throw StorageError(fmt::format("the lake at {} has no such refresh under way", database.store().address("")),
                       "every executor must reach the driver's lake: keep it on S3 or on a shared file system");
  }
  // Not `snapshot_at`, which may give a tag's snapshot of that version. That lacks the views' state.
  Log& log = database.log();
  const Version version = order.at("version");
  LakePtr lake = log.latest();
  if (const Ref& branch = log.own_ref(*lake); branch.head->version != version)
    lake = log.state_at(std::max(version, branch.id));
  if (!lake || log.own_ref(*lake).head->version != version) throw_expired();
  return log.own_ref(*lake).head;
}

InputChanges inputs_of(const Session& session, const ViewDefinition& definition, const Json& work) {
  if (!work.contains("positions")) return {session.snapshot(), definition.inputs};
  std::vector<TableHistory> histories;
  for (const ViewInput& input : definition.inputs) {
    const Json& position = work.at("positions").at(histories.size());
    std::optional<TableHistory> history =
        unread_history(session.transaction(), input, {position.at(0), position.at(1)});
    if (!history) throw_expired();
    histories.push_back(std::move(*history));
  }
  return InputChanges(std::move(histories));
}

Json run_decoded_task(Session& session, Parcels& parcels, const Json& json, const TableDecoder& decoder,
                      std::size_t number) {
  session.writable_transaction().return_to(decode_writes(json.at("writes"), *session.base(), decoder));
  const auto definition = decode_definition(json.at("definition"), decoder);
  const Timestamp now = decode_time(json.at("now"));
  apply_view_settings(definition->settings, now, session.connection());
  const Plan plan = read_view_plan(session, *definition).value();
  const InputChanges inputs = inputs_of(session, *definition, json);
  const std::vector<Index> state =
      inputs.is_build() ? empty_state(*definition, plan) : session.snapshot().at(json.at("view")).view->state;
  invariant(checksum_of(state) == json.at("state"), "a task starts from the state that its refresh has");
  const ShardedWork work{json.at("view"),
                         *definition,
                         plan,
                         now,
                         inputs,
                         state,
                         {session.workspace().staging, decode_indexes(json.at("exchanged"), {}, decoder)},
                         static_cast<ShardStage>(json.at("stage").get<int>()),
                         json.at("readers")};
  if (number >= work.shards()) {
    throw InvalidInputError(fmt::format("there is no task {}", number), "pass one of the TaskSet's numbers");
  }
  const TaskOutcome outcome = run_shard_task(session, work, number);
  return parcels.give(
      [&](const TableEncoder& encoder) { return encode_outcome(outcome, work.state_of(number), encoder); });
}

}  // namespace

std::vector<TaskOutcome> RemoteTasks::run(const ShardedWork& work, const std::string& title,
                                          const std::vector<std::size_t>& numbers) {
  Database& database = session_.database();
  database.log().create();
  const std::shared_ptr<Lease> lease = session_.workspace().staging.lease();
  const Options& options = database.options();
  const Json order{
      {"engine", engine_version()},
      {"branch", options.branch},
      {"version", session_.base()->version},
      {"lease", lease->id()},
      {"parcel", parcels_.lend([&](const TableEncoder& encoder) { return encode_work(session_, work, encoder); })}};
  const TaskSet tasks{
      database.store().address(""), options.branch, options.storage_options, title, order.dump(), numbers};
  const std::vector<std::string> replies = session_.run_tasks(tasks);

  std::vector<TaskOutcome> outcomes;
  for (const std::size_t number : numbers) {
    const Json reply = replies.size() == numbers.size() ? parse_json_or_null(replies[outcomes.size()]) : Json();
    if (!reply.is_object() || reply.value("task", "") != task_name(tasks.work, number)) {
      throw InvalidInputError(fmt::format("run_tasks did not give the outcome of task {}", number),
                              "give what run_task gave for each number, in order");
    }
    parcels_.open(reply, session_.transaction().lake_version(), lease,
                  [&](const Json& json, const TableDecoder& decoder) {
                    outcomes.push_back(decode_outcome(json, work.state_of(number), decoder));
                  });
  }
  return outcomes;
}

std::string run_remote_task(const DatabasePtr& database, const std::string& work, std::size_t number) {
  const Json order = parse_json_or_null(work);
  Session session(database, base_of(*database, order));
  session.workspace().staging.join_lease(order.at("lease"));
  Parcels parcels(session.workspace().staging);
  Json reply;
  parcels.open(order.at("parcel"), session.transaction().lake_version(), nullptr,
               [&](const Json& json, const TableDecoder& decoder) {
                 reply = run_decoded_task(session, parcels, json, decoder, number);
               });
  reply["task"] = task_name(work, number);
  return reply.dump();
}

}  // namespace lakelet
