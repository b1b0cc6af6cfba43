#include "catalog/record.h"

#include "base/checksum.h"
#include "base/errors.h"
#include "base/json_numbers.h"
#include "catalog/retention/stub_packs.h"

namespace lakelet {
namespace {

constexpr ByteView magic = "LAKELET\n";
constexpr std::uint32_t format_version = 1;
constexpr std::size_t checked_from = magic.size() + sizeof(Checksum);
constexpr std::size_t write_id_bytes = 16;
constexpr std::size_t header_bytes = checked_from + 2 * sizeof(std::uint32_t) + write_id_bytes;

[[noreturn]] void throw_too_new(const std::string& address, const std::string& what) {
  throw UnsupportedError(fmt::format("{} needs {}, which this release of Lakelet does not know", address, what),
                         "upgrade Lakelet");
}

bool has_broken_count(const Json& metadata) { return has_fraction(metadata, {"checks", "floats"}); }

}  // namespace

ByteBuffer start_record(Record& record) {
  const std::string metadata = record.metadata.dump();
  invariant(metadata.size() <= UINT32_MAX, "a record's metadata is under 4 GiB");
  // What could not be read back must never be committed.
  check_json_depth(metadata, "the record of this commit");
  invariant(!has_broken_count(record.metadata), "a record's counts are whole");
  ByteBuffer bytes;
  bytes.append(magic);
  bytes.append_fixed(Checksum{0});
  bytes.append_fixed(format_version);
  bytes.append_fixed(static_cast<std::uint32_t>(metadata.size()));
  bytes.append(from_hex(record.write_id));
  bytes.append(metadata);
  const Checksum sum = checksum(bytes.view().substr(checked_from));
  std::memcpy(bytes.data() + magic.size(), &sum, sizeof sum);
  record.payload_offset = bytes.size();
  return bytes;
}

void put_durably(ObjectStore& store, const std::string& key, ByteView bytes) {
  if (store.put_if_absent(key, bytes) == PutOutcome::created) return;
  store.replace(key, bytes);
  store.confirm(key);
}

std::optional<Record> read_record(ObjectStore& store, const std::string& key) {
  constexpr std::uint64_t first_read_bytes = 4 << 10;
  const std::unique_ptr<ObjectReader> object = store.open(key);
  if (!object) return std::nullopt;
  const std::string address = store.address(key);
  const std::uint64_t object_bytes = object->size_bytes();
  if (std::optional<Record> stub = object_bytes == 0 ? read_packed_stub(store, key) : std::nullopt) return stub;
  Bytes bytes(std::min(object_bytes, first_read_bytes), '\0');
  object->read(0, bytes.size(), bytes.data());
  if (bytes.size() < header_bytes || !bytes.starts_with(magic)) throw_damaged(address, "it is not a Lakelet record");

  const char* at = bytes.data() + magic.size();
  const auto expected = read_fixed<Checksum>(at);
  const auto format = read_fixed<std::uint32_t>(at);
  Record record{key, "", {}, header_bytes + read_fixed<std::uint32_t>(at)};
  record.write_id = to_hex({at, write_id_bytes});
  if (record.payload_offset > object_bytes) throw_damaged(address, "it is cut short");
  const std::size_t have = bytes.size();
  bytes.resize(record.payload_offset);
  try {
    if (have < bytes.size()) object->read(have, bytes.size() - have, bytes.data() + have);
  } catch (const CorruptDataError&) {
    // Unlike an open file, an object on S3 is gone once a collection has deleted it or made a stub of it.
    const std::unique_ptr<ObjectReader> now = store.open(key);
    if (now && now->size_bytes() == object_bytes) throw;
    return read_record(store, key);
  }
  if (checksum(ByteView(bytes).substr(checked_from)) != expected) throw_damaged(address, "a checksum does not match");

  if (format != format_version) throw_too_new(address, fmt::format("format version {}", format));
  record.metadata = parse_json_or_null(ByteView(bytes).substr(header_bytes));
  if (!record.metadata.is_object()) throw_damaged(address, "its metadata is not a JSON object");
  const Json features = record.metadata.value("features", Json::array());
  const auto is_known = [](const Json& feature) {
    const auto known = {floor_feature,  retention_feature,   objects_feature,
                        checks_feature, constraints_feature, indexes_feature};
    return std::ranges::any_of(known, [&](const char* name) { return feature == name; });
  };
  if (!std::all_of(features.begin(), features.end(), is_known))
    throw_too_new(address, "the features " + features.dump());
  if (has_broken_count(record.metadata)) throw_damaged(address, "it has a count that is not whole");
  return record;
}

bool has_write_id(ObjectStore& store, const std::string& key, const std::string& write_id) {
  const std::unique_ptr<ObjectReader> object = store.open(key);
  if (!object) return false;
  if (object->size_bytes() == 0) {
    const std::optional<Record> stub = read_record(store, key);
    return stub && stub->write_id == write_id;
  }
  Bytes found(write_id_bytes, '\0');
  object->read(header_bytes - write_id_bytes, found.size(), found.data());
  return to_hex(found) == write_id;
}

}  // namespace lakelet
