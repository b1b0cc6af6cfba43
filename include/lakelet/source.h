// A table outside the lake that can say how it changed.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lakelet/check.h"
#include "lakelet/connector.h"
#include "lakelet/options.h"

namespace lakelet {

/// What metadata says about rows.
using Fact = std::variant<NotNull, Range, Unique>;

enum class BatchKind : std::uint8_t {
  /// The source's own account of its changes, taken on trust.
  change_feed,
  /// Worked out from what is stored, and so exact.
  snapshot_diff,
};

/// What happened to a source after version `start`, up to `end`. With no rows at all, nothing did.
struct SourceBatch {
  /// The `since` that was passed to `VersionedSource::changes`.
  std::optional<OutsideVersion> start{};
  OutsideVersion end = 0;

  /// A delete removes one copy of a row, and cancels an equal insert.
  LazyRows inserts{};
  LazyRows deletes{};
  /// A source with a key may give these. `delete_keys` needs only the key's columns, and applies before `upserts`.
  LazyRows upserts{};
  LazyRows delete_keys{};
  /// A source that cannot tell its changes gives these instead: all the rows at `end`, and the reason.
  LazyRows snapshot{};
  std::optional<std::string> fallback{};

  BatchKind kind = BatchKind::change_feed;
  /// What the changes are taken from, for the report, such as "the table's change data feed".
  std::string trusted{};
  /// `facts` hold for the inserted rows, and `snapshot_facts` for all the rows at `end`.
  std::vector<Fact> facts{};
  std::vector<Fact> snapshot_facts{};
  /// The columns at `end`: as SQL types, or as the schema of a stream whose rows are not read. By default, a snapshot's
  /// own, or else those that the lake has recorded.
  std::variant<std::monostate, std::vector<Column>, LazyRows> schema{};
};

/// Derive from this to read a system of your own. A lake calls a source from one thread at a time.
class VersionedSource {
 public:
  virtual ~VersionedSource() = default;

  /// Returns an id that changes when the table is dropped and created again.
  virtual std::string table_id() = 0;
  /// Returns the changes after `since` up to the latest version. `since` is empty on the first call. If it is above the
  /// latest version, only the batch's `end` is used.
  virtual SourceBatch changes(std::optional<OutsideVersion> since) = 0;
  /// Before `changes`, the lake passes the columns that it has recorded, if any. Those of the key are not nullable.
  virtual void expect_columns(const std::vector<Column>& /*columns*/) {}
  /// The lake passes its own storage options to this before it first uses the source.
  virtual void use_storage_options(const StorageOptions& /*options*/) {}
  /// The settings from which a lake can make the source again, if it can.
  virtual std::optional<ConnectorSettings> settings() const { return std::nullopt; }
};

struct SourceOptions {
  /// The columns of the primary key. The lake enforces that it is unique and not NULL.
  std::vector<std::string> pk{};
  /// What must be true of the rows. A row that fails a check is a CheckError.
  std::vector<Check> checks{};
};

}  // namespace lakelet
