// A Delta table's log: its commits, parted by empty lines. Data files are there, but are never read.
#include "connectors/delta/log/listing.h"
#include "connectors/delta/log/log.h"
#include "connectors/delta/source.h"
#include "connectors/delta/stamp.h"
#include "fuzz/json_mutator.h"

namespace lakelet::fuzzing {

void fuzz(ByteView input) {
  static const auto store = std::make_shared<MemoryStore>();
  static const auto folder = std::make_shared<delta::DeltaFolder>(store, Environment::system());
  store->ending_of_any = ".parquet";
  store->objects = {{store->ending_of_any, ""}};
  OutsideVersion version = 0;
  for (const ByteView commit : split(input, "\n\n")) store->objects[delta::commit_key(version++)] = commit;

  const auto source = delta::make_source(folder);
  source->table_id();
  may_refuse([&] { source->changes(std::nullopt); });
  may_refuse([&] { source->changes(0); });
  delta::DeltaLog log(folder);
  const delta::DeltaState& state = *log.latest(delta::StateDetail::everything);
  for (const delta::FilePtr& file : state.file_list()) file->rows();
  delta::WriteStamp::of(state, folder->address());
}

}  // namespace lakelet::fuzzing
