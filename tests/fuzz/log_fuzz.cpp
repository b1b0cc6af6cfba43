// A lake's log. Each line is the metadata of a record, a checkpoint or a pack of stubs, and gets a sound envelope so
// that its checksum hides nothing. A line that is not a JSON object is the next record as it is.
#include "catalog/history.h"
#include "catalog/stub_packs.h"
#include "fuzz/json_mutator.h"

namespace lakelet::fuzzing {
namespace {

Bytes sealed(const Json& metadata) {
  Record record{"", std::string(32, '0'), metadata};
  return Bytes(start_record(record).view());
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
