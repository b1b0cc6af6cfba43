#include "sources/versioned/pull.h"

#include "base/stopwatch.h"
#include "columnar/casts/type_growth.h"
#include "sources/versioned/batch_columns.h"
#include "sources/versioned/column_changes.h"

namespace lakelet {
namespace {

std::string describe_version(const std::optional<OutsideVersion>& version) {
  return version ? fmt::format("version {}", *version) : "the beginning";
}

class VersionedPull {
 public:
  VersionedPull(Session& session, const std::string& name, VersionedSource& source, Source settings, bool full)
      : session_(session), source_(source), settings_(std::move(settings)), full_(full), report_{name} {}

  SourceReport run(PullFacts& facts) {
    fetch(choose_start());
    if (since_ && rows_->batch().end < *since_) {
      fetch(from_beginning(fmt::format("its version went back from {} to {}", *since_, rows_->batch().end)));
    }
    if (!since_ || rows_->batch().end != *since_) {
      fit_table();
      rows_->write(report_.name, table_, !since_);
    } else if (!rows_->batch().snapshot && rows_->has_streams() && rows_->write(report_.name, table_, false)) {
      throw InvalidInputError(fmt::format("its batch has changes, but starts and ends at version {}", *since_),
                              "give each change a higher version, or it would be applied at every refresh");
    }
    describe_batch(facts);
    settings_.outside = {table_id_, rows_->batch().end};
    table_.record(settings_);
    return std::move(report_);
  }

 private:
  std::vector<std::string> key() const { return settings_.settings.at("pk"); }

  /// Reports why the source is read whole, and returns the start that asks for that.
  std::nullopt_t from_beginning(const std::string& reason) {
    report_.fallback = reason;
    return std::nullopt;
  }

  /// Whether the lake's table has the key that is wanted.
  bool can_keep_table() const {
    return earlier_ && earlier_->source->outside && earlier_->source->settings.at("pk") == settings_.settings.at("pk");
  }

  std::optional<OutsideVersion> choose_start() {
    table_id_ = source_.table_id();
    if (!earlier_ || !earlier_->source->outside) return std::nullopt;
    if (!can_keep_table()) return from_beginning("its pk changed");
    if (earlier_->source->outside->table_id != table_id_) return from_beginning("it is another table than before");
    // A copy of a table has its id, and may have gone another way.
    if (earlier_->source->settings.at("values") != settings_.settings.at("values")) {
      return from_beginning("it is in another place than before");
    }
    if (full_) return from_beginning("a full refresh was asked for");
    return earlier_->source->outside->version;
  }

  void fetch(std::optional<OutsideVersion> since) {
    since_ = since;
    if (earlier_ && earlier_->source->outside) {
      std::vector<Column> columns;
      for (const Field& field : earlier_->table->schema->fields) {
        columns.push_back({field.name, known_type(field).ToString(), field.nullable});
      }
      source_.expect_columns(columns);
    }
    const SourceBatch& batch = rows_.emplace(session_, source_.changes(since)).batch();
    const bool is_new_and_empty = !earlier_ && !rows_->has_streams() && batch.start == batch.end;
    if (batch.start == since || is_new_and_empty || (since && batch.end < *since)) return;
    throw InvalidInputError(fmt::format("it was asked for its changes since {}, but its batch starts at {}",
                                        describe_version(since), describe_version(batch.start)),
                            "start the batch at `since`, or give a snapshot; else changes would be lost or repeated");
  }

  void fit_table() {
    std::optional<Fields> columns;
    if (can_keep_table()) {
      std::optional<ColumnChanges> changes;
      const auto compare = [&] {
        columns = evolve_columns(session_, report_.name, *rows_, !since_, report_.notices);
        changes.emplace(session_.snapshot().at(report_.name), *columns);
        if (!full_) changes->check_readers(session_);
      };
      compare();
      if (changes->need_all_rows() && since_ && !rows_->batch().snapshot) {
        fetch(from_beginning(changes->notices().back()));
        if (rows_->stated_columns() || !rows_->readers().empty()) compare();
      }
      std::ranges::copy(changes->notices(), std::back_inserter(report_.notices));
      if (changes->apply(session_)) return;
    } else {
      columns = columns_for_new_table(*rows_);
    }
    if (!columns && earlier_) columns = earlier_->table->schema->visible_fields();
    if (!columns) throw InvalidInputError("its first batch does not say what its columns are", "give it a schema");
    table_.create(std::move(*columns), key());
  }

  void describe_batch(PullFacts& facts) {
    const SourceBatch& batch = rows_->batch();
    report_.start = since_;
    report_.end = batch.end;
    report_.kind = batch.kind == BatchKind::change_feed && !batch.snapshot ? "change_feed" : "snapshot_diff";
    if (!batch.trusted.empty()) report_.trusted = batch.trusted;
    if (!report_.fallback) report_.fallback = batch.fallback;
    facts = {batch.facts, batch.snapshot_facts};
    if (since_ || batch.snapshot) return;
    // The inserted rows are all the rows.
    std::ranges::copy_if(batch.facts, std::back_inserter(facts.of_all),
                         [](const Fact& fact) { return !std::holds_alternative<Unique>(fact); });
  }

  Session& session_;
  VersionedSource& source_;
  Source settings_;
  bool full_;
  SourceReport report_;
  SourceTable table_{session_, report_};
  const std::optional<Relation>& earlier_ = table_.earlier();
  std::string table_id_;
  /// The version that the batch starts from. Empty if the batch has all the rows.
  std::optional<OutsideVersion> since_;
  std::optional<BatchRows> rows_;
};

}  // namespace

SourceReport pull_versioned(Session& session, const std::string& name, VersionedSource& source, Source settings,
                            bool full) {
  const Stopwatch stopwatch;
  SourceChecks checks(session, name);
  PullFacts facts;
  SourceReport report;
  with_error_location<LakeletError>("source " + name, [&] {
    report =
        with_lakelet_errors([&] { return VersionedPull(session, name, source, std::move(settings), full).run(facts); });
  });
  checks.declare(facts, report);
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace lakelet
