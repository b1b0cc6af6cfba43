#include "catalog/retention/floor.h"

#include "catalog/log.h"

namespace lakelet {
namespace {

ByteBuffer sealed(Json metadata) {
  metadata["features"] = Json::array({floor_feature});
  Record record{"", no_write_id, std::move(metadata)};
  return start_record(record);
}

}  // namespace

std::string floor_key(Version floor) { return fmt::format("{}/{:020}", floor_folder, floor); }

Version read_floor(ObjectStore& store) {
  Version floor = 0;
  for (const ListedObject& object : store.list(floor_folder))
    floor = std::max(floor, parse_version_name(object.name).value_or(0));
  return floor;
}

std::optional<FloorStubs> read_floor_stubs(ObjectStore& store, Version floor) {
  const std::optional<Record> record = read_record(store, floor_key(floor));
  if (!record) return std::nullopt;
  return decode_record(store, *record, floor, [&] {
    FloorStubs stubs;
    for (const Json& stub : record->metadata.at("stubs"))
      stubs.emplace(stub.at("version"), std::make_shared<const Commit>(decode_commit({record->key, "", stub})));
    return stubs;
  });
}

void raise_floor(ObjectStore& store, Version floor, const FloorStubs& stubs) {
  Json metadata{{"version", floor}, {"stubs", Json::array()}};
  for (const auto& [version, commit] : stubs) metadata["stubs"].push_back(encode_stub(*commit, version));
  put_durably(store, floor_key(floor), sealed(std::move(metadata)).view());
}

void write_tombstone(ObjectStore& store, Version version) {
  store.replace(commit_key(version), sealed(encode_stub({}, version)).view());
}

bool is_tombstone(const Record& record) { return record.write_id == no_write_id; }

}  // namespace lakelet
