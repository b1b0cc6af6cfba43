#include "views/retirement/progress.h"

#include "index/index_cursor.h"
#include "index/run_writer.h"

namespace lakelet {
namespace {

constexpr ByteView progress_key = "progress";

ByteBuffer stored_bytes(Workspace& workspace, const Index& index) {
  ByteBuffer bytes;
  IndexCursor cursor(workspace, index, MergeRule::latest);
  cursor.scan_prefix(progress_key);
  if (cursor.valid()) bytes.assign(cursor.entry().value);
  return bytes;
}

}  // namespace

RetirementProgress read_progress(Workspace& workspace, const Index& index) {
  RetirementProgress progress;
  const ByteBuffer bytes = stored_bytes(workspace, index);
  if (bytes.empty()) return progress;
  const char* at = bytes.data();
  for (std::optional<Nanoseconds>* time : {&progress.newest, &progress.retired_before}) {
    if (read_varint(at) != 0) *time = read_fixed<Nanoseconds>(at);
  }
  while (at != bytes.data() + bytes.size()) {
    SweepProgress& sweep = progress.sweeps[read_varint(at)];
    sweep.watermark = read_sized(at);
    sweep.samples.resize(read_varint(at));
    for (SweepProgress::Sample& sample : sweep.samples) sample = {Bytes(read_sized(at)), read_varint(at)};
  }
  return progress;
}

void write_progress(Workspace& workspace, const RetirementProgress& progress, Index& index) {
  ByteBuffer bytes;
  for (const std::optional<Nanoseconds>& time : {progress.newest, progress.retired_before}) {
    bytes.append_varint(time ? 1 : 0);
    if (time) bytes.append_fixed(*time);
  }
  for (const auto& [number, sweep] : progress.sweeps) {
    bytes.append_varint(number);
    bytes.append_sized(sweep.watermark);
    bytes.append_varint(sweep.samples.size());
    for (const auto& [value, entries] : sweep.samples) {
      bytes.append_sized(value);
      bytes.append_varint(entries);
    }
  }
  if (bytes.view() == stored_bytes(workspace, index).view()) return;
  RunWriter writer(*workspace.runs, workspace.tuning, KeyEnding::plain);
  writer.add({progress_key, bytes.view(), 1});
  index = {writer.finish()};
}

}  // namespace lakelet
