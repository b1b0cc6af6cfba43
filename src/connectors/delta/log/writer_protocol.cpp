#include "connectors/delta/log/writer_protocol.h"

#include "lakelet/error.h"

namespace lakelet::delta {
namespace {

constexpr int reader_with_features = 3;
constexpr int writer_with_change_feed = 4;
constexpr int writer_with_features = 7;

/// The features that are older than lists of features, each with the writer version that brought it.
constexpr std::array<std::pair<const char*, int>, 7> versioned_features{{
    {"appendOnly", 2},
    {"invariants", 2},
    {"checkConstraints", 3},
    {"changeDataFeed", 4},
    {"generatedColumns", 4},
    {"columnMapping", 5},
    {"identityColumns", 6},
}};

}  // namespace

void check_writable(const DeltaState& state, const std::string& address) {
  state.check_readable(address);
  std::set<std::string> unknown = state.features("writerFeatures");
  // None of these asks anything of a writer whose own schema and properties do not use it.
  for (const auto& [name, version] : versioned_features) unknown.erase(name);
  for (const char* name : {"allowColumnDefaults", "deletionVectors", "domainMetadata", "timestampNtz", "typeWidening",
                           "typeWidening-preview", "v2Checkpoint", "vacuumProtocolCheck", "variantType",
                           "variantType-preview", "variantShredding", "variantShredding-preview"}) {
    unknown.erase(name);
  }
  const Json& version = state.protocol.at("minWriterVersion");
  if (version <= writer_with_features && unknown.empty()) return;
  const std::string need = unknown.empty() ? "writer version " + version.dump()
                                           : fmt::format("the writer feature {}", fmt::join(unknown, " and "));
  throw UnsupportedError(fmt::format("the Delta table at {} needs {}, which Lakelet cannot write", address, need),
                         "drop that feature, or give the sink another folder");
}

Json protocol_for(const DeltaState& state, bool has_timestamp_ntz) {
  const bool is_new = state.protocol.is_null();
  int reader = is_new ? 1 : state.protocol.at("minReaderVersion").get<int>();
  const int writer = is_new ? 1 : state.protocol.at("minWriterVersion").get<int>();
  if (!has_timestamp_ntz && writer < writer_with_features) {
    if (writer >= writer_with_change_feed) return state.protocol;
    return {{"minReaderVersion", reader}, {"minWriterVersion", writer_with_change_feed}};
  }

  std::set<std::string> reader_features = state.features("readerFeatures");
  std::set<std::string> writer_features = state.features("writerFeatures");
  for (const auto& [name, version] : versioned_features) {
    if (writer < writer_with_features && version <= writer) writer_features.insert(name);
  }
  writer_features.insert("changeDataFeed");
  if (has_timestamp_ntz) {
    if (reader == 2) reader_features.insert("columnMapping");
    reader = reader_with_features;
    reader_features.insert("timestampNtz");
    writer_features.insert(reader_features.begin(), reader_features.end());
  }
  if (reader_features == state.features("readerFeatures") && writer_features == state.features("writerFeatures")) {
    return state.protocol;
  }
  Json protocol{
      {"minReaderVersion", reader}, {"minWriterVersion", writer_with_features}, {"writerFeatures", writer_features}};
  if (reader == reader_with_features) protocol["readerFeatures"] = reader_features;
  return protocol;
}

}  // namespace lakelet::delta
