// A table outside the lake that can say how it changed.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lakelet/connector.h"
#include "lakelet/filter.h"
#include "lakelet/options.h"

namespace lakelet {

struct NotNull {
  std::string column;
};

/// Each value but NULL lies between the bounds, which are included. A bound that is NULL is open.
struct Range {
  std::string column;
  Literal low{};
  Literal high{};
};

/// No two rows are equal in all these columns. Rows with a NULL in one of them do not count.
struct Unique {
  std::vector<std::string> columns;
};

/// What metadata says about rows; or, as a check, what must be true of them.
using Fact = std::variant<NotNull, Range, Unique>;

enum class BatchKind : std::uint8_t {
  /// The source's own account of its changes, taken on trust.
  change_feed,
  /// Worked out from what is stored, and so exact.
  snapshot_diff,
};

/// What happened to a source after version `start`, up to `end`. With no rows at all, nothing did.
struct SourceBatch {
  /// The `since` that was asked for.
  std::optional<OutsideVersion> start{};
  OutsideVersion end = 0;

  /// A delete removes one copy of a row, and cancels an equal insert.
  LazyRows inserts{};
  LazyRows deletes{};
  /// For a source with a key. `delete_keys` needs only the key's columns, and applies before `upserts`.
  LazyRows upserts{};
  LazyRows delete_keys{};
  /// In place of those four: all the rows at `end`, and why their changes are not known.
  LazyRows snapshot{};
  std::optional<std::string> fallback{};

  BatchKind kind = BatchKind::change_feed;
  /// What the changes rest on, such as "the table's change data feed".
  std::string trusted{};
  /// Of the inserted rows; of all the rows at `end`.
  std::vector<Fact> facts{};
  std::vector<Fact> snapshot_facts{};
  /// The columns at `end`: as SQL types, or as the schema of a stream whose rows are not read. By default, a snapshot's
  /// own, or else those that the lake has recorded.
  std::variant<std::monostate, std::vector<Column>, LazyRows> schema{};
};

/// A lake calls it from one thread at a time.
class VersionedSource {
 public:
  virtual ~VersionedSource() = default;

  /// Changes when the table is dropped and created again.
  virtual std::string table_id() = 0;
  /// Up to the latest version. `since` is none at first. If it is above the latest, only the batch's `end` counts.
  virtual SourceBatch changes(std::optional<OutsideVersion> since) = 0;
  /// Before `changes`, a lake tells it the columns that it has recorded, if any. Those of the key are not nullable.
  virtual void expect_columns(const std::vector<Column>& /*columns*/) {}
  /// A lake tells it its own before it first uses it.
  virtual void use_storage_options(const StorageOptions& /*options*/) {}
  /// None for a source that a lake cannot make again by itself.
  virtual std::optional<ConnectorSettings> settings() const { return std::nullopt; }
};

struct SourceOptions {
  /// Enforced: unique and not NULL.
  std::vector<std::string> pk{};
  /// A row that fails one is a CheckError.
  std::vector<Fact> checks{};
};

}  // namespace lakelet
