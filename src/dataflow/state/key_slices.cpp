#include "dataflow/state/key_slices.h"

namespace lakelet {

void SliceOutput::pass_on(Output& output) const {
  for (const char* at = bytes_.data(); at != bytes_.data() + bytes_.size();) {
    const ByteView row = read_sized(at);
    output.add(row, {}, read_signed_varint(at));
  }
}

std::vector<Bytes> slice_keys(Dataflow& flow, const std::vector<KeyedInput*>& inputs) {
  constexpr std::uint64_t most_slices = 12;
  constexpr std::uint64_t most_entries = 100'000;
  const auto entries_of = [](const KeyedInput* input) { return input->changed() ? input->change_run()->entries() : 0; };
  KeyedInput* largest = std::ranges::max(inputs, {}, entries_of);
  const std::uint64_t entries = entries_of(largest);
  if (flow.first_build || !flow.workspace.threads.has_spare() || entries < flow.workspace.tuning.parallel_entries ||
      entries > most_entries) {
    return {};
  }
  // More slices than threads, since keys differ: new ones often lie beyond all that is stored.
  const std::uint64_t stride = entries / most_slices + 1;
  std::vector<Bytes> firsts(1);
  IndexCursor& change = largest->change();
  std::uint64_t passed = 0;
  for (change.scan_all(); change.valid(); change.next()) {
    if (++passed % stride != 0) continue;
    const ByteView key = largest->key_of(change.entry().key);
    if (key != firsts.back()) firsts.emplace_back(key);
  }
  return firsts.size() > 1 ? firsts : std::vector<Bytes>();
}

}  // namespace lakelet
