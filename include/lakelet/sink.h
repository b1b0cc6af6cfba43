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
  /// The version of each table and source that the view reads, directly or through other views, by name.
  std::map<std::string, OutsideVersion> versions{};
  /// The time of the refresh, for a view that depends on it or is volatile.
  std::optional<Timestamp> time{};

  bool operator==(const Epoch&) const = default;
};

/// What a sink stores with its rows, to say which state of which view they are.
struct Contract {
  Epoch epoch{};
  /// A fingerprint of the view's definition.
  std::string plan{};
  /// The identity of each table and source in `epoch`, by name.
  std::map<std::string, std::string> table_ids{};
  std::string app_id{};
  /// The id and the version of the view's own table. The next change starts from that version.
  std::string view_id{};
  Version view_version = 0;

  /// Returns one line of JSON, which is the same for equal contracts.
  std::string to_json() const;
  /// Throws InvalidInputError if the text is not a contract.
  static Contract from_json(const std::string& text);

  bool operator==(const Contract&) const = default;
};

/// What a sink is asked to write. The rows have Arrow's plain types. Every LazyRows is set, and works only until
/// `Sink::write` returns.
struct SinkChange {
  /// The view's columns.
  std::vector<Column> columns{};
  /// The net change since `expected`: no row is in both. With `replace`, `inserts` is `table`, and none is deleted.
  LazyRows inserts{};
  LazyRows deletes{};
  std::uint64_t inserted = 0;
  std::uint64_t deleted = 0;
  /// All the view's rows.
  LazyRows table{};
  /// Whether `table` takes the place of all that the sink holds, its columns too.
  bool replace = false;
  /// The new contract, which the sink must commit together with the rows.
  Contract contract{};
  /// The contract that the sink must still hold at that commit.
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

/// How closely a rerun of an epoch must reproduce a sink's rows.
struct Equivalence {
  /// The relative bound for doubles, or 0 for the same bits. By default, the view's own `Explanation::epsilon`.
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

/// Derive from this to deliver a view to a system of your own. A lake calls a sink from one thread at a time.
class Sink {
 public:
  explicit Sink(std::string name, SinkOptions options = {});
  virtual ~Sink() = default;

  const std::string& name() const { return name_; }
  const std::string& app_id() const { return app_id_; }
  const std::string& location() const { return location_; }
  const Equivalence& reproducible() const { return reproducible_; }

  /// Whether the sink applies `inserts` and `deletes`, and reads `table` only when `replace` is set. If not, a view
  /// with `arrives_within` retires none of its state while it has this sink.
  virtual bool keeps_retired() const { return false; }
  /// Stores the rows and the contract atomically. It must throw ConcurrentWriteError, and store nothing, unless the
  /// sink holds `change.expected`. If it returns nothing, the report shows the change's own counts.
  virtual std::optional<SinkWrite> write(const SinkChange& change) = 0;
  /// Returns the contract last committed, or nothing before the first write. With `version`, it returns the contract at
  /// that version of the sink's own history, or throws InvalidInputError if the sink keeps none. The default returns
  /// what was passed to `remember`.
  virtual std::optional<Contract> contract(std::optional<OutsideVersion> version);
  /// Returns the stored table as a source, or null if it cannot be read back.
  virtual std::shared_ptr<VersionedSource> source() { return nullptr; }
  /// The settings from which a lake can make the sink again, if it can. The lake also stores its name and options.
  /// Two keys are reserved: "take_over", which a sink with that option must include, and "lake", which a project adds.
  virtual std::optional<ConnectorSettings> settings() const { return std::nullopt; }

  /// The lake passes its own storage options to this before it first uses the sink.
  virtual void use_storage_options(const StorageOptions& /*options*/) {}
  /// The lake calls this after each write, with the contract that was written, or with nothing if the write failed.
  virtual void remember(const std::optional<Contract>& written) { remembered_ = written; }

 private:
  std::string name_;
  std::string app_id_;
  std::string location_;
  Equivalence reproducible_;
  std::optional<Contract> remembered_;
};

/// The options of the built-in sinks.
struct StoredSinkOptions {
  /// By default, the last part of the sink's address.
  std::optional<std::string> name{};
  std::optional<std::string> app_id{};
  Equivalence reproducible{};
  /// Whether to replace a table that something else wrote.
  bool take_over = false;
};

}  // namespace lakelet
