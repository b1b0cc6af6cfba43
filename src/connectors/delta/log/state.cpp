#include "connectors/delta/log/state.h"

#include "lakelet/error.h"

namespace lakelet::delta {

void DeltaState::apply(const DeltaActions& actions) {
  if (!actions.protocol.is_null()) protocol = actions.protocol;
  if (!actions.metadata.is_null()) metadata = actions.metadata;
  if (detail == StateDetail::metadata) return;
  for (const FilePtr& file : actions.removed) files.erase(file->identity());
  for (const FilePtr& file : actions.added) files[file->identity()] = file;
  if (detail == StateDetail::files) return;
  for (const FilePtr& file : actions.removed) tombstones[file->identity()] = file;
  for (const FilePtr& file : actions.added) tombstones.erase(file->identity());
  for (const Json& transaction : actions.transactions) transactions[transaction.at("appId")] = transaction;
  for (const Json& domain : actions.domains) {
    const std::string name = domain.at("domain");
    domains[name] = domain;
    if (member_of(domain, "removed") == true) domains.erase(name);
  }
}

void DeltaState::advance(const DeltaCommit& commit) {
  apply(commit.actions);
  ++version;
  version_mark = commit.mark;
  if (!commit.actions.metadata.is_null()) metadata_mark = commit.mark;
}

std::string DeltaState::property(const std::string& name) const {
  const Json& value = member_of(member_of(metadata, "configuration"), name);
  return value.is_string() ? value.get<std::string>() : "";
}

bool DeltaState::is_enabled(const std::string& property_name) const {
  return StringUtil::CIEquals(property(property_name), "true");
}

std::set<std::string> DeltaState::features(const char* list) const {
  std::set<std::string> names;
  for (const Json& name : member_of(protocol, list)) {
    names.insert(name.is_string() ? name.get<std::string>() : name.dump());
  }
  return names;
}

FileList DeltaState::file_list() const {
  FileList list;
  for (const auto& [identity, file] : files) list.push_back(file);
  return list;
}

void DeltaState::check_readable(const std::string& address) const {
  const auto refuse = [&](const std::string& need) {
    throw UnsupportedError(fmt::format("the Delta table at {} needs {}, which Lakelet cannot read", address, need),
                           "upgrade Lakelet, or read a copy of the table that does without it");
  };
  const Json& reader_version = protocol.at("minReaderVersion");
  if (reader_version > 3) refuse("reader version " + reader_version.dump());

  std::set<std::string> unknown = features("readerFeatures");
  // The variant features change nothing for a table without such a column, and the schema refuses one with it.
  for (const char* known :
       {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint",
        "vacuumProtocolCheck", "variantType", "variantType-preview", "variantShredding", "variantShredding-preview"}) {
    unknown.erase(known);
  }
  if (!unknown.empty()) {
    refuse(fmt::format("the reader feature{} {}", unknown.size() > 1 ? "s" : "", fmt::join(unknown, ", ")));
  }
  const Json& provider = member_of(member_of(metadata, "format"), "provider");
  if (!provider.is_null() && provider != "parquet") refuse("the file format " + provider.dump());
}

}  // namespace lakelet::delta
