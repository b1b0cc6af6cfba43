#include "connectors/delta/log/checkpoint_reader.h"

#include "base/errors.h"
#include "connectors/delta/conversion.h"
#include "connectors/delta/log/checkpoint_statistics.h"

namespace lakelet::delta {
namespace {

/// What a commit would have written for this value of a flat vector.
Json json_of(Vector& column, idx_t row) {
  if (FlatVector::IsNull(column, row)) return nullptr;
  const LogicalType& type = column.GetType();
  switch (type.id()) {
    case LogicalTypeId::STRUCT: {
      Json object = Json::object();
      Vector* parsed_statistics = nullptr;
      for (idx_t i = 0; i < StructType::GetChildCount(type); ++i) {
        const std::string& name = StructType::GetChildName(type, i);
        // These repeat their namesakes in the table's own types, but the statistics may be there only in this form.
        if (name == "stats_parsed") parsed_statistics = StructVector::GetEntries(column)[i].get();
        if (name.ends_with("_parsed")) continue;
        Json value = json_of(*StructVector::GetEntries(column)[i], row);
        if (!value.is_null()) object[name] = std::move(value);
      }
      if (parsed_statistics != nullptr && !object.contains("stats") && !FlatVector::IsNull(*parsed_statistics, row)) {
        object["stats"] = statistics_text(parsed_statistics->GetValue(row));
      }
      return object;
    }
    case LogicalTypeId::LIST:
    case LogicalTypeId::MAP: {
      const duckdb::list_entry_t list = FlatVector::GetData<duckdb::list_entry_t>(column)[row];
      Vector& items = ListVector::GetEntry(column);
      Json result = type.id() == LogicalTypeId::MAP ? Json::object() : Json::array();
      for (idx_t item = list.offset; item < list.offset + list.length; ++item) {
        if (result.is_array()) {
          result.push_back(json_of(items, item));
        } else {
          const auto& pair = StructVector::GetEntries(items);
          result[json_of(*pair[0], item).get<std::string>()] = json_of(*pair[1], item);
        }
      }
      return result;
    }
    case LogicalTypeId::VARCHAR:
    case LogicalTypeId::BLOB:
      return FlatVector::GetData<string_t>(column)[row].GetString();
    case LogicalTypeId::BOOLEAN:
      return FlatVector::GetData<bool>(column)[row];
    default:
      return type.IsIntegral() ? Json(column.GetValue(row).GetValue<std::int64_t>()) : Json();
  }
}

bool is_needed(const std::string& kind, StateDetail detail) {
  if (kind == "protocol" || kind == "metaData") return true;
  if (kind == "add" || kind == "sidecar") return detail != StateDetail::metadata;
  return detail == StateDetail::everything && (kind == "remove" || kind == "txn" || kind == "domainMetadata");
}

void read_part(DeltaFolder& folder, const std::string& key, StateDetail detail, DeltaActions& actions) {
  if (key.ends_with(".json")) {
    actions.take_lines(read_whole(*folder.open(key)), folder.store().address(key));
    return;
  }
  const auto connection = folder.connect();
  const std::unique_ptr<ParquetInput> input = open_parquet(*connection->context, folder, key);
  std::vector<idx_t> columns;
  std::vector<std::string> kinds;
  for (idx_t i = 0; i < input->columns().size(); ++i) {
    if (!is_needed(input->columns()[i].name, detail)) continue;
    columns.push_back(i);
    kinds.push_back(input->columns()[i].name);
  }
  input->start(columns);
  while (DataChunk* chunk = input->next()) {
    chunk->Flatten();
    for (idx_t i = 0; i < kinds.size(); ++i) {
      for (idx_t row = 0; row < chunk->size(); ++row) {
        Json body = json_of(chunk->data[i], row);
        if (!body.empty()) actions.take({{kinds[i], std::move(body)}}, input->name());
      }
    }
  }
}

}  // namespace

DeltaState read_checkpoint(DeltaFolder& folder, const ListedCheckpoint& checkpoint, StateDetail detail) {
  DeltaActions actions{folder.address()};
  const auto has_metadata = [&] { return !actions.protocol.is_null() && !actions.metadata.is_null(); };
  for (const std::string& key : checkpoint.keys) {
    if (detail != StateDetail::metadata || !has_metadata()) read_part(folder, key, detail, actions);
  }
  if (!has_metadata()) throw_damaged(folder.store().address(checkpoint.keys[0]), "it has no protocol or no metadata");
  if (detail != StateDetail::metadata) {
    // A sidecar is always in this folder, however its path is spelled.
    for (const std::string& path : std::exchange(actions.sidecars, {})) {
      const std::string name = folder.key_of(path.substr(path.rfind('/') + 1));
      read_part(folder, fmt::format("{}/_sidecars/{}", delta_log_folder, name), detail, actions);
    }
  }
  DeltaState state{.detail = detail, .version = checkpoint.version, .checkpointed = checkpoint.version};
  state.apply(actions);
  return state;
}

}  // namespace lakelet::delta
