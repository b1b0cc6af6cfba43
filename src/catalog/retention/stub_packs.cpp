#include "catalog/retention/stub_packs.h"

#include "base/errors.h"
#include "catalog/log.h"

namespace lakelet {
namespace {

Version first_of(Version version) { return version - version % stub_pack_commits; }

std::string pack_key(Version version) { return fmt::format("{}/{:020}", stub_folder, first_of(version)); }

/// Rebuilds a stub. Most differ only in their write id and time, so a pack keeps the rest once, as a shape.
Record stub_in(const Json& pack, Version version) {
  const Json& entry = pack.at("stubs").at(version % stub_pack_commits);
  Json stub = pack.at("shapes").at(entry.at(2).get<std::size_t>());
  stub["version"] = version;
  stub["time"] = pack.at("time").get<std::int64_t>() + entry.at(1).get<std::int64_t>();
  if (stub.contains("parent")) stub["parent"] = version - stub["parent"].get<Version>();
  return {commit_key(version), entry.at(0), std::move(stub)};
}

}  // namespace

std::optional<Record> read_packed_stub(ObjectStore& store, const std::string& key) {
  const std::optional<Version> version = version_of_record(key);
  if (!version) return std::nullopt;
  const std::optional<Record> pack = read_record(store, pack_key(*version));
  if (!pack) return std::nullopt;
  try {
    return stub_in(pack->metadata, *version);
  } catch (const Json::exception& error) {
    throw_damaged(store.address(pack->key), error.what());
  }
}

}  // namespace lakelet
