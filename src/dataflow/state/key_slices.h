// Shares an operator's probes among threads. A probe mostly waits for memory, so this pays even for a small change.
#pragma once

#include "dataflow/state/keyed_input.h"

namespace lakelet {

/// The rows that one slice gives, until the operator's own thread passes them on.
class SliceOutput {
 public:
  struct Overflow {};

  explicit SliceOutput(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  void add(ByteView left, ByteView right, Weight weight) {
    if (bytes_.size() > most_bytes_) throw Overflow();
    bytes_.append_varint(left.size() + right.size());
    bytes_.append(left);
    bytes_.append(right);
    bytes_.append_signed_varint(weight);
  }
  void pass_on(Output& output) const;

 private:
  std::size_t most_bytes_;
  ByteBuffer bytes_;
};

/// The first key of each slice of the changed keys. Empty if they are too few to share, or too many to hold the output.
std::vector<Bytes> slice_keys(Dataflow& flow, const std::vector<KeyedInput*>& inputs);

/// `make_prober()` gives one thread's cursors, with `run(first_key, end_key_or_null, rows)`. That changes nothing, so
/// if a slice has too much output, all is done again as a stream.
template <class MakeProber>
void probe_in_slices(Dataflow& flow, const std::vector<KeyedInput*>& inputs, MakeProber make_prober, Output& output) {
  Workspace& workspace = flow.workspace;
  if (const std::vector<Bytes> firsts = slice_keys(flow, inputs); !firsts.empty()) {
    std::vector<decltype(make_prober())> probers;
    while (probers.size() < std::min(workspace.threads.count(), firsts.size())) probers.push_back(make_prober());
    std::vector<SliceOutput> slices;
    while (slices.size() < firsts.size()) slices.emplace_back(workspace.tuning.buffer_bytes);
    std::atomic<std::size_t> next = 0;
    std::atomic<bool> has_overflowed = false;
    workspace.threads.for_each(probers.size(), workspace.cancellation, [&](std::size_t number) {
      try {
        for (std::size_t slice = next++; slice < firsts.size() && !has_overflowed; slice = next++) {
          probers[number].run(firsts[slice], slice + 1 < firsts.size() ? &firsts[slice + 1] : nullptr, slices[slice]);
        }
      } catch (const SliceOutput::Overflow&) {
        has_overflowed = true;
      }
    });
    if (!has_overflowed) {
      for (const SliceOutput& slice : slices) slice.pass_on(output);
      return;
    }
  }
  make_prober().run({}, nullptr, output);
}

}  // namespace lakelet
