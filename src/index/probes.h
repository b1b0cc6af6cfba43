// Announces a batch of probes of an index, so that on a remote store they wait as often as the index is deep, and not
// once for each key. The probes themselves go through an IndexCursor as usual.
#pragma once

#include "columnar/workspace.h"
#include "index/run.h"
#include "store/prefetch.h"

namespace lakelet {

class Probes {
 public:
  Probes(Workspace& workspace, ProbeKind kind) : workspace_(workspace), kind_(kind), prefetch_(workspace.staging) {}

  /// False if the store is local, or the batch is full. `add` then does nothing, so listing keys is wasted.
  bool wants_more() const;
  /// Keys may come in any order, and more than once.
  void add(ByteView key);

  /// Fetches the blocks that the probes will read in that index, and starts a new batch.
  void announce(const Index& index);

 private:
  Workspace& workspace_;
  ProbeKind kind_;
  Prefetch prefetch_;
  std::vector<Bytes> keys_;
  std::size_t held_bytes_ = 0;
};

/// Announces probes of `index` for the first `values` encoded values of each key in `runs`, any of which may be null.
void announce_keys_of(Workspace& workspace, const Index& runs, std::size_t values, const Index& index, ProbeKind kind);

/// Holds back a stream of entries, such as a sort's, until the probes that they lead to have been announced.
class ProbeQueue {
 public:
  using Visit = std::function<void(const Entry&)>;

  ProbeQueue(Workspace& workspace, Index index, ProbeKind kind, Visit visit)
      : probes_(workspace, kind), index_(std::move(index)), visit_(std::move(visit)) {}

  /// False while `add` ignores its `probe`.
  bool is_active() const { return !index_.empty() && probes_.wants_more(); }
  /// Calls `visit` with the entry, now or later, but in order. `probe` is the key that this will look up.
  void add(const Entry& entry, ByteView probe) { is_active() ? hold(entry, probe) : visit_(entry); }
  /// Visits the entries that are still held.
  void flush();

 private:
  void hold(const Entry& entry, ByteView probe);

  Probes probes_;
  Index index_;
  Visit visit_;
  ByteBuffer held_;
};

/// Adds the blocks that any reader of the index starts with, and all of its small segments.
void announce_tops(const Index& index, Prefetch& prefetch);

}  // namespace lakelet
