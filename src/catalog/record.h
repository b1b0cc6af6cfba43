// The envelope of a commit's record and of a checkpoint:
//
//   "LAKELET\n"  checksum  format version (32 bits)  metadata size (32 bits)  write id (16 bytes)  metadata  payload
//
// The checksum covers everything from the format version to the end of the metadata, which is JSON. The payload holds
// small extents, each checked by whatever refers to it.
#pragma once

#include <optional>

#include "base/errors.h"
#include "columnar/duckdb.h"
#include "store/object_store.h"

namespace lakelet {

/// The features that this release knows. docs/format.md describes them.
constexpr const char* floor_feature = "floor";
constexpr const char* retention_feature = "retention";
constexpr const char* objects_feature = "objects";
constexpr const char* checks_feature = "checks";
constexpr const char* constraints_feature = "constraints";
constexpr const char* indexes_feature = "indexes";

/// The write id of an object that no transaction wrote.
constexpr const char* no_write_id = "00000000000000000000000000000000";

struct Record {
  std::string key;
  /// A transaction's unique id in hex, by which a writer recognises its own record. A checkpoint has its commit's.
  std::string write_id;
  Json metadata;
  std::uint64_t payload_offset = 0;
};

/// Encodes the record up to its payload, and sets `payload_offset`.
ByteBuffer start_record(Record& record);

/// Durably writes an object that any process would write alike. It replaces one that is there, which may be damaged.
void put_durably(ObjectStore& store, const std::string& key, ByteView bytes);

/// Returns nothing if there is no such object. Throws UnsupportedError for a format or a feature of a later release.
std::optional<Record> read_record(ObjectStore& store, const std::string& key);

/// Reads a record that the lake can do without, and returns what `decode` makes of it, which is an optional. Returns
/// nothing if the record is missing, or if it or anything that `decode` reads is damaged.
template <class Decode>
std::invoke_result_t<Decode, const Record&> read_advisory_record(ObjectStore& store, const std::string& key,
                                                                 Decode decode) {
  try {
    const std::optional<Record> record = read_record(store, key);
    return record ? decode(*record) : std::nullopt;
  } catch (const CorruptDataError&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

/// Runs `decode` on a record that should be of `version`. Metadata that does not parse is damage, and names the file.
template <class Decode>
auto decode_record(const ObjectStore& store, const Record& record, Version version, Decode decode) {
  try {
    if (record.metadata.at("version") != version) throw std::invalid_argument("it belongs to another version");
    return decode();
  } catch (const LakeletError&) {
    throw;
  } catch (const std::exception& error) {
    throw_damaged(store.address(record.key), error.what());
  }
}

/// Whether that object exists and has that write id. Reads nothing else of it, unless it is a packed stub.
bool has_write_id(ObjectStore& store, const std::string& key, const std::string& write_id);

}  // namespace lakelet
