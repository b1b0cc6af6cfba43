#include "catalog/stub_packs.h"

#include "base/errors.h"
#include "catalog/log.h"

namespace lakelet {
namespace {

Version first_of(Version version) { return version - version % stub_pack_commits; }

std::string pack_key(Version version) { return fmt::format("{}/{:020}", stub_folder, first_of(version)); }

/// Most stubs differ only in their write id and time, so the rest is kept once, as a shape.
void add_stub(Json& pack, const Record& record) {
  Json shape = encode_stub(record.metadata);
  const auto time = shape.at("time").get<std::int64_t>();
  if (shape.contains("parent")) shape["parent"] = shape.at("version").get<Version>() - shape["parent"].get<Version>();
  shape.erase("version");
  shape.erase("time");
  if (!pack.contains("time")) pack["time"] = time;
  Json& shapes = pack["shapes"];
  const auto number = static_cast<std::size_t>(std::find(shapes.begin(), shapes.end(), shape) - shapes.begin());
  if (number == shapes.size()) shapes.push_back(std::move(shape));
  pack["stubs"].push_back({record.write_id, time - pack["time"].get<std::int64_t>(), number});
}

Record stub_in(const Json& pack, Version version) {
  const Json& entry = pack.at("stubs").at(version % stub_pack_commits);
  Json stub = pack.at("shapes").at(entry.at(2).get<std::size_t>());
  stub["version"] = version;
  stub["time"] = pack.at("time").get<std::int64_t>() + entry.at(1).get<std::int64_t>();
  if (stub.contains("parent")) stub["parent"] = version - stub["parent"].get<Version>();
  return {commit_key(version), entry.at(0), std::move(stub)};
}

}  // namespace

bool pack_stubs(ObjectStore& store, Version version) {
  Record pack{pack_key(version), "", {{"version", first_of(version)}, {"shapes", Json::array()}}};
  if (!read_record(store, pack.key)) {
    for (Version packed = first_of(version); packed < first_of(version) + stub_pack_commits; ++packed) {
      const std::optional<Record> record = read_record(store, commit_key(packed));
      if (!record) return false;
      pack.write_id = record->write_id;
      add_stub(pack.metadata, *record);
    }
    if (store.put_if_absent(pack.key, start_record(pack).view()) == PutOutcome::created) return true;
    if (!read_record(store, pack.key)) {
      throw StorageError("cannot create " + store.address(pack.key), "check the storage and try again");
    }
  }
  store.confirm(pack.key);
  return true;
}

std::optional<Record> read_packed_stub(ObjectStore& store, const std::string& key) {
  const std::optional<Version> version = version_named(key.substr(key.find('/') + 1));
  if (!version || key != commit_key(*version)) return std::nullopt;
  const std::optional<Record> pack = read_record(store, pack_key(*version));
  if (!pack) return std::nullopt;
  try {
    return stub_in(pack->metadata, *version);
  } catch (const Json::exception& error) {
    throw_damaged(store.address(pack->key), error.what());
  }
}

}  // namespace lakelet
