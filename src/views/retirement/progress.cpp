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

TimeProgress read_progress(Workspace& workspace, const Index& index) {
  TimeProgress progress;
  const ByteBuffer bytes = stored_bytes(workspace, index);
  if (bytes.empty()) return progress;
  const char* at = bytes.data();
  for (std::optional<Nanoseconds>* time : {&progress.newest, &progress.retired_before}) {
    if (read_varint(at) != 0) *time = read_fixed<Nanoseconds>(at);
  }
  while (at != bytes.data() + bytes.size()) {
    SweepNotes& notes = progress.sweeps[read_varint(at)];
    notes.floor = read_sized(at);
    notes.samples.resize(read_varint(at));
    for (SweepNotes::Sample& sample : notes.samples) sample = {Bytes(read_sized(at)), read_varint(at)};
  }
  return progress;
}

void write_progress(Workspace& workspace, const TimeProgress& progress, Index& index) {
  ByteBuffer bytes;
  for (const std::optional<Nanoseconds>& time : {progress.newest, progress.retired_before}) {
    bytes.append_varint(time ? 1 : 0);
    if (time) bytes.append_fixed(*time);
  }
  for (const auto& [number, notes] : progress.sweeps) {
    bytes.append_varint(number);
    bytes.append_sized(notes.floor);
    bytes.append_varint(notes.samples.size());
    for (const auto& [value, entries] : notes.samples) {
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
