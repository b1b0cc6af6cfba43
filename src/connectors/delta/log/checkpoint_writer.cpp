#include "connectors/delta/log/checkpoint_writer.h"

#include "columnar/parquet/duckdb_writer.h"
#include "connectors/delta/log/checkpoint_statistics.h"
#include "connectors/delta/log/listing.h"
#include "connectors/delta/new_files.h"

namespace lakelet::delta {
namespace {

using duckdb::Value;

LogicalType usual_row_type(ClientContext& context) {
  constexpr const char* text = R"(STRUCT(
    txn STRUCT(appId VARCHAR, version BIGINT, lastUpdated BIGINT),
    "add" STRUCT(path VARCHAR, partitionValues {0}, size BIGINT, modificationTime BIGINT, dataChange BOOLEAN,
                 stats VARCHAR, tags {0}, deletionVector {1}),
    remove STRUCT(path VARCHAR, deletionTimestamp BIGINT, dataChange BOOLEAN, extendedFileMetadata BOOLEAN,
                  partitionValues {0}, size BIGINT, deletionVector {1}),
    metaData STRUCT(id VARCHAR, name VARCHAR, description VARCHAR, format STRUCT(provider VARCHAR, options {0}),
                    schemaString VARCHAR, partitionColumns VARCHAR[], configuration {0}, createdTime BIGINT),
    protocol STRUCT(minReaderVersion INT, minWriterVersion INT, readerFeatures VARCHAR[], writerFeatures VARCHAR[]),
    domainMetadata STRUCT(domain VARCHAR, configuration VARCHAR, removed BOOLEAN)))";
  constexpr const char* deletion_vector =
      R"(STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" INT, sizeInBytes INT, cardinality BIGINT))";
  return duckdb::TransformStringToLogicalType(fmt::format(text, "MAP(VARCHAR, VARCHAR)", deletion_vector), context);
}

/// The table's properties say in which forms an `add` has its statistics.
LogicalType row_type(ClientContext& context, const DeltaState& state, const DeltaSchema& schema) {
  StructMembers kinds = StructType::GetChildTypes(usual_row_type(context));
  LogicalType& add = std::ranges::find(kinds, "add", [](const auto& kind) { return kind.first; })->second;
  StructMembers members = StructType::GetChildTypes(add);
  if (StringUtil::CIEquals(state.property("delta.checkpoint.writeStatsAsJson"), "false")) {
    std::erase_if(members, [](const auto& member) { return member.first == "stats"; });
  }
  if (state.is_enabled("delta.checkpoint.writeStatsAsStruct"))
    members.emplace_back("stats_parsed", statistics_type(schema));
  add = LogicalType::STRUCT(std::move(members));
  return LogicalType::STRUCT(std::move(kinds));
}

Value value_of(const Json& json, const LogicalType& type) {
  if (json.is_null()) return Value(type);
  duckdb::vector<Value> values;
  switch (type.id()) {
    case LogicalTypeId::STRUCT:
      for (const auto& [name, member] : StructType::GetChildTypes(type)) {
        values.push_back(name == "stats_parsed" ? parse_statistics(json.value("stats", ""), member)
                                                : value_of(member_of(json, name), member));
      }
      return Value::STRUCT(type, std::move(values));
    case LogicalTypeId::MAP: {
      duckdb::vector<Value> keys;
      for (const auto& [key, value] : json.items()) {
        keys.emplace_back(key);
        values.push_back(value_of(value, LogicalType::VARCHAR));
      }
      return Value::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR, std::move(keys), std::move(values));
    }
    case LogicalTypeId::LIST:
      for (const Json& item : json) values.push_back(value_of(item, LogicalType::VARCHAR));
      return Value::LIST(LogicalType::VARCHAR, std::move(values));
    case LogicalTypeId::VARCHAR:
      return {json.is_string() ? json.get<std::string>() : json.dump()};
    case LogicalTypeId::BOOLEAN:
      return Value::BOOLEAN(json.get<bool>());
    default:
      return Value::Numeric(type, json.get<std::int64_t>());
  }
}

/// For how long another tool's VACUUM should still learn of a removed file.
std::int64_t retention_milliseconds(const DeltaState& state) {
  const std::string text = StringUtil::Lower(state.property("delta.deletedFileRetentionDuration"));
  Value interval(StringUtil::Replace(text, "interval", ""));
  constexpr std::int64_t week = 7 * duckdb::Interval::MICROS_PER_DAY / 1000;
  if (text.empty() || !interval.DefaultTryCastAs(LogicalType::INTERVAL)) return week;
  return duckdb::Interval::GetMilli(interval.GetValue<duckdb::interval_t>());
}

bool is_due(const DeltaState& state) {
  constexpr std::int64_t entries_per_commit = 100;
  const std::int64_t interval = std::strtoll(state.property("delta.checkpointInterval").c_str(), nullptr, 10);
  const std::int64_t entries = std::ssize(state.files) + std::ssize(state.tombstones);
  const std::int64_t usual = std::clamp<std::int64_t>(entries / entries_per_commit, 10, 1000);
  return state.version - state.checkpointed >= (interval > 0 ? interval : usual);
}

}  // namespace

void checkpoint_if_due(DeltaFolder& folder, DeltaState& state) {
  if (!is_due(state)) return;
  const DeltaSchema schema(state, folder.address());
  // Another tool has just overwritten the table, and its checkpoint may need the partition values in their types.
  if (std::ranges::any_of(schema.columns, &DeltaColumn::is_partition)) return;
  const std::int64_t expired = now_milliseconds(folder.environment()) - retention_milliseconds(state);
  std::erase_if(state.tombstones, [&](const auto& entry) { return entry.second->milliseconds < expired; });

  const auto connection = folder.connect();
  const LogicalType row = row_type(*connection->context, state, schema);
  duckdb::vector<std::string> kinds;
  Types types;
  for (const auto& [kind, type] : StructType::GetChildTypes(row)) {
    kinds.push_back(kind);
    types.push_back(type);
  }
  ColumnDataCollection rows(duckdb::Allocator::DefaultAllocator(), types);
  OwnedChunk chunk(types);
  const auto add = [&](const Json& action) {
    for (idx_t i = 0; i < kinds.size(); ++i) {
      chunk.SetValue(i, chunk.size(), value_of(member_of(action, kinds[i]), types[i]));
    }
    chunk.SetCardinality(chunk.size() + 1);
    if (chunk.size() < chunk_rows) return;
    rows.Append(chunk);
    chunk.Reset();
  };
  const auto add_file = [&](Json action) {
    action.front()["dataChange"] = false;
    add(action);
  };
  add({{"protocol", state.protocol}});
  add({{"metaData", state.metadata}});
  for (const auto& [app_id, transaction] : state.transactions) add({{"txn", transaction}});
  for (const auto& [name, domain] : state.domains) add({{"domainMetadata", domain}});
  for (const auto& [identity, file] : state.files) add_file(file->to_add());
  for (const auto& [identity, file] : state.tombstones) add_file(file->to_remove());
  rows.Append(chunk);

  const Json pointer{{"version", state.version}, {"size", rows.Count()}};
  const ByteBuffer bytes = encode_parquet(*connection->context, kinds, rows);
  const PutOutcome outcome = folder.store().put_if_absent(checkpoint_key(state.version), bytes.view());
  if (outcome == PutOutcome::unknown) return;
  state.checkpointed = state.version;
  if (outcome == PutOutcome::created) {
    folder.store().replace(fmt::format("{}/_last_checkpoint", delta_log_folder), pointer.dump());
  }
}

}  // namespace lakelet::delta
