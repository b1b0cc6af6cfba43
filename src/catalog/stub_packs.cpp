#include "catalog/stub_packs.h"

#include "base/errors.h"
#include "catalog/log.h"

namespace lakelet {
namespace {

Version first_of(Version version) { return version - version % stub_pack_commits; }

std::string pack_key(Version version) { return fmt::format("{}/{:020}", stub_folder, first_of(version)); }

}  // namespace

bool pack_stubs(ObjectStore& store, Version version) {
  Record pack{pack_key(version), "", {{"version", first_of(version)}, {"stubs", Json::array()}}};
  if (!read_record(store, pack.key)) {
    for (Version packed = first_of(version); packed < first_of(version) + stub_pack_commits; ++packed) {
      const std::optional<Record> record = read_record(store, commit_key(packed));
      if (!record) return false;
      pack.write_id = record->write_id;
      pack.metadata["stubs"].push_back({record->write_id, encode_stub(record->metadata)});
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
    const Json& stub = pack->metadata.at("stubs").at(*version % stub_pack_commits);
    return Record{key, stub.at(0), stub.at(1)};
  } catch (const Json::exception& error) {
    throw_damaged(store.address(pack->key), error.what());
  }
}

}  // namespace lakelet
