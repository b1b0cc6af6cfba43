// A Delta table at one version: what is left of its log's actions when the later ones have replaced the earlier.
#pragma once

#include <set>

#include "base/checksum.h"
#include "connectors/delta/log/actions.h"
#include "lakelet/connector.h"

namespace lakelet::delta {

/// How much of a table's state is read. Each level includes those before it.
enum class StateDetail : std::uint8_t {
  /// The protocol and the metadata, whose size does not follow the table's.
  metadata,
  files,
  /// Also the tombstones, transactions and domains, which only a checkpoint's writer needs.
  everything,
};

/// Enough of a file of the log to notice that it has gone, or that another has taken its name.
struct LogMark {
  std::string key;
  std::uint64_t size_bytes = 0;
  Checksum start = 0;

  bool operator==(const LogMark&) const = default;
};

struct DeltaCommit {
  DeltaActions actions;
  LogMark mark;
};

struct DeltaState {
  StateDetail detail = StateDetail::metadata;
  OutsideVersion version = -1;
  Json protocol{};
  Json metadata{};
  /// The live files and the removed ones, both by `FileAction::identity`.
  std::map<std::string, FilePtr> files{};
  std::map<std::string, FilePtr> tombstones{};
  std::map<std::string, Json> transactions{};
  std::map<std::string, Json> domains{};

  /// The log's files from which the metadata and the version came.
  LogMark metadata_mark{};
  LogMark version_mark{};
  /// The version of the newest checkpoint that is known, or 0.
  OutsideVersion checkpointed = 0;

  void apply(const DeltaActions& actions);
  /// Moves to the next version.
  void advance(const DeltaCommit& commit);

  std::string id() const { return metadata.at("id"); }
  /// Gives a table property, or empty text if it is not set.
  std::string property(const std::string& name) const;
  bool is_enabled(const std::string& property_name) const;
  /// The protocol's features in `list`, which is "readerFeatures" or "writerFeatures".
  std::set<std::string> features(const char* list) const;
  FileList file_list() const;

  /// Throws UnsupportedError if the table needs a reader version, a feature or a file format that Lakelet lacks.
  void check_readable(const std::string& address) const;
};

}  // namespace lakelet::delta
