#include "connectors/delta/stamp.h"

#include "base/errors.h"
#include "base/json_numbers.h"
#include "connectors/delta/rewrite.h"

namespace lakelet::delta {
namespace {

constexpr const char* contract_property = "lakelet.contract";
constexpr const char* stamp_property = "lakelet.stamp";

bool has_stamped_rows(const FolderPtr& folder, const DeltaState& state, const WriteStamp& stamp) {
  if (state.detail != StateDetail::metadata) return row_checksum(folder, state).sum == stamp.rows_checksum;
  const std::optional<DeltaState> with_files = DeltaLog(folder).state_at(state.version, StateDetail::files);
  if (with_files) return has_stamped_rows(folder, *with_files, stamp);
  throw ConcurrentWriteError(fmt::format("the log of the Delta table at {} was trimmed just now", folder->address()),
                             "refresh again");
}

}  // namespace

std::optional<WriteStamp> WriteStamp::of(const DeltaState& state, const std::string& address) {
  if (state.property(stamp_property).empty() || state.property(contract_property).empty()) return std::nullopt;
  const std::string place = "the contract in the properties of the Delta table at " + address;
  try {
    const Json stamp = parse_json(state.property(stamp_property), place);
    if (has_fraction(stamp)) throw_damaged(place, "it has a count that is not whole");
    return WriteStamp{Contract::from_json(state.property(contract_property)), stamp.at("app_id"), stamp.at("version"),
                      stamp.at("rows"), stamp.at("columns")};
  } catch (const Json::exception& error) {
    throw_damaged(place, error.what());
  } catch (const InvalidInputError& error) {
    throw_damaged(place, error.what());
  }
}

void WriteStamp::put_in(Json& metadata) const {
  metadata["configuration"][contract_property] = contract.to_json();
  metadata["configuration"][stamp_property] =
      Json{{"app_id", app_id}, {"version", version}, {"rows", rows_checksum}, {"columns", columns_checksum}}.dump();
}

Checksum schema_checksum(const DeltaState& state, const std::string& address) {
  Json layout = Json::array();
  const auto describe = [&](const auto& self, const DeltaColumn& column) -> void {
    const bool is_map = column.type.id() == LogicalTypeId::MAP;
    layout.push_back({column.name, delta_type_name(column.type).value_or(is_map ? "map" : ""), column.parts.size(),
                      column.nullable, column.is_partition, column.id.has_value()});
    for (const DeltaColumn& part : column.parts) self(self, part);
  };
  for (const DeltaColumn& column : DeltaSchema(state, address).columns) describe(describe, column);
  return checksum(layout.dump());
}

bool restricts_writers(const std::string& name, const Json& value) {
  const std::string text = StringUtil::Lower(value.is_string() ? value.get<std::string>() : "");
  return name.starts_with("delta.constraints.") || (name == "delta.appendOnly" && text == "true") ||
         (name == "delta.columnMapping.mode" && text != "none");
}

std::optional<std::string> find_alteration(const FolderPtr& folder, const DeltaState& state, const WriteStamp& stamp) {
  for (const auto& [name, value] : state.metadata.at("configuration").items()) {
    if (restricts_writers(name, value)) return fmt::format("was given the property {}, which a sink cannot obey", name);
  }
  if (schema_checksum(state, folder->address()) != stamp.columns_checksum)
    return "had its columns changed by something else";

  const DeltaLog log(folder);
  // A clone has the stamp, but a history of its own.
  bool has_history = stamp.version <= state.version;
  for (OutsideVersion version = stamp.version + 1; has_history && version <= state.version; ++version) {
    const std::optional<DeltaCommit> commit = log.read_commit(version);
    has_history = commit.has_value();
    if (commit && commit->actions.changes_data()) {
      return fmt::format("had its rows changed by something else, at version {}", version);
    }
  }
  if (has_history || has_stamped_rows(folder, state, stamp)) return std::nullopt;
  return fmt::format("had its rows changed by something else, after version {}", stamp.version);
}

}  // namespace lakelet::delta
