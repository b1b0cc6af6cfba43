// A lake's log. Each line is the metadata of a record, a checkpoint or a pack of stubs, and gets a sound envelope so
// that its checksum hides nothing. A line that is not a JSON object is the next record as it is.
#include "catalog/history.h"
#include "catalog/retention/stub_packs.h"
#include "fuzz/json_mutator.h"

namespace lakelet::fuzzing {
namespace {

Bytes sealed(const Json& metadata) {
  // start_record refuses some metadata, so the envelope of none is filled in.
  constexpr std::size_t checked_from = 16;
  constexpr std::size_t size_at = 20;
  Record empty{"", std::string(32, '0'), Json::object()};
  Bytes bytes(start_record(empty).view());
  const std::string text = metadata.dump();
  bytes.replace(bytes.size() - 2, 2, text);
  const auto size_bytes = static_cast<std::uint32_t>(text.size());
  std::memcpy(&bytes[size_at], &size_bytes, sizeof size_bytes);
  const Checksum sum = checksum(ByteView(bytes).substr(checked_from));
  std::memcpy(&bytes[checked_from - sizeof sum], &sum, sizeof sum);
  return bytes;
}

void fill_log(MemoryStore& store, ByteView input) {
  Version next = 0;
  for (const ByteView line : split(input, "\n")) {
    const Json metadata = parse_json_or_null(line);
    if (metadata.contains("fence")) {
      store.objects[checkpoint_key(next - 1)] = sealed(metadata);
    } else if (metadata.contains("shapes")) {
      store.objects[fmt::format("{}/{:020}", stub_folder, 0)] = sealed(metadata);
    } else {
      store.objects[commit_key(next++)] = metadata.is_object() ? sealed(metadata) : Bytes(line);
    }
  }
}

}  // namespace

void fuzz(ByteView input) {
  static const Environment environment = Environment::system();
  MemoryStore store;
  fill_log(store, input);
  Cache cache(1 << 20);
  Log log(store, environment, cache, "main");
  const LakePtr lake = log.latest();

  // What was read can be written as a checkpoint, which then reads as the same.
  const Json written = encode_checkpoint(*lake);
  invariant(encode_checkpoint(decode_checkpoint({"", "", written})) == written, "a checkpoint keeps what it is given");

  may_refuse([&] { list_commits(log); });
  may_refuse([&] { snapshot_at(log, {.version = lake->version / 2}); });
  may_refuse([&] { snapshot_at(log, {.timestamp = lake->time}); });
  for (const auto& [name, relation] : log.head()->relations) {
    may_refuse([&] { list_table_versions(log, *relation.table); });
    may_refuse([&] { table_history(log, 1, relation.table); });
  }
}

}  // namespace lakelet::fuzzing
