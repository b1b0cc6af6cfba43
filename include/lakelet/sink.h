// A place outside the lake that takes each state of a view exactly once.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lakelet/source.h"

namespace lakelet {

/// Which state of its inputs a view reflects.
struct Epoch {
  /// By name, for each table and source that it reads, also through other views.
  std::map<std::string, OutsideVersion> versions{};
  /// The time of the refresh, for a view that depends on it or is volatile.
  std::optional<Timestamp> time{};

  bool operator==(const Epoch&) const = default;
};

/// What a sink records with its rows, to say which they are.
struct Contract {
  Epoch epoch{};
  /// A fingerprint of the view's definition.
  std::string plan{};
  /// By the names in `epoch`.
  std::map<std::string, std::string> table_ids{};
  std::string app_id{};
  /// The view's own table and its version, from which the next change starts.
  std::string view_id{};
  Version view_version = 0;

  /// One line, and the same for equal contracts.
  std::string to_json() const;
  /// InvalidInputError if it is not one.
  static Contract from_json(const std::string& text);

  bool operator==(const Contract&) const = default;
};

/// Its rows have Arrow's plain types. None of its functions is empty, and they work only until `write` returns.
struct SinkChange {
  /// The view's columns.
  std::vector<Column> columns{};
  /// Since `expected`, and net: no row is in both. With `replace`, `inserts` is `table` and `deletes` has no rows.
  LazyRows inserts{};
  LazyRows deletes{};
  std::uint64_t inserted = 0;
  std::uint64_t deleted = 0;
  /// All the view's rows.
  LazyRows table{};
  /// Whether `table` takes the place of all that the sink holds, its columns too.
  bool replace = false;
  /// To be committed together with the rows.
  Contract contract{};
  /// What the sink must still hold then.
  std::optional<Contract> expected{};
};

enum class SinkAction : std::uint8_t { overwrite, change, already_committed };

/// "overwrite", "change" or "already committed".
std::string to_string(SinkAction action);

struct SinkWrite {
  std::string sink;
  SinkAction action = SinkAction::change;
  std::uint64_t inserted = 0;
  std::uint64_t deleted = 0;
};

/// What a rerun of an epoch must give.
struct Equivalence {
  /// The relative bound for doubles: 0 for the same bits; none for the view's own `epsilon`.
  std::optional<double> floats{};

  bool operator==(const Equivalence&) const = default;
};

struct SinkOptions {
  /// By default, "lakelet:" and the sink's name.
  std::optional<std::string> app_id{};
  /// Where it writes. No two sinks of a lake share one. By default, the sink's name.
  std::optional<std::string> location{};
  Equivalence reproducible{};
};

/// A lake calls it from one thread at a time.
class Sink {
 public:
  explicit Sink(std::string name, SinkOptions options = {});
  virtual ~Sink() = default;

  const std::string& name() const { return name_; }
  const std::string& app_id() const { return app_id_; }
  const std::string& location() const { return location_; }
  const Equivalence& reproducible() const { return reproducible_; }

  /// True if it applies changes, and reads `table` only on `replace`.
  virtual bool keeps_retired() const { return false; }
  /// Stores the rows and the contract at once. ConcurrentWriteError, and nothing stored, unless it holds `expected`.
  /// None reports the change's own counts.
  virtual std::optional<SinkWrite> write(const SinkChange& change) = 0;
  /// The last one committed, or the one at a version of its own history: InvalidInputError if it has no history.
  /// None before the first write. By default, what `remember` was told.
  virtual std::optional<Contract> contract(std::optional<OutsideVersion> version);
  /// The stored table; null if it cannot be read back.
  virtual std::shared_ptr<VersionedSource> source() { return nullptr; }
  /// None for a sink that a lake cannot make again by itself. The name and the options are remembered beside them.
  virtual std::optional<ConnectorSettings> settings() const { return std::nullopt; }

  /// A lake tells it its own before it first uses it.
  virtual void use_storage_options(const StorageOptions& /*options*/) {}
  /// The lake calls this after each write: with its contract, or with none if it failed.
  virtual void remember(const std::optional<Contract>& written) { remembered_ = written; }

 private:
  std::string name_;
  std::string app_id_;
  std::string location_;
  Equivalence reproducible_;
  std::optional<Contract> remembered_;
};

/// Those of the built-in sinks.
struct StoredSinkOptions {
  /// By default, the last part of the sink's address.
  std::optional<std::string> name{};
  std::optional<std::string> app_id{};
  Equivalence reproducible{};
  /// Whether to replace a table that something else wrote.
  bool take_over = false;
};

}  // namespace lakelet
