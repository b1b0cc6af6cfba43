#include "sources/postgres/pulled_table.h"

#include "base/errors.h"
#include "connectors/attaching.h"
#include "connectors/postgres/table_copy.h"
#include "sources/versioned/column_changes.h"

namespace lakelet {
namespace {

class PulledTableWrite {
 public:
  PulledTableWrite(Session& session, PulledTable& pulled, const ServerReading& reading, SourceReport& report)
      : session_(session), pulled_(pulled), reading_(reading), report_(report), table_(session, report) {}

  OutsidePosition run() {
    const Source* old = table_.earlier() ? table_.earlier()->source.get() : nullptr;
    fit_columns();
    ReadingNote note{.table = pulled_.shape.id, .shape = postgres::shape_marks(pulled_.shape)};
    if (reading_.holds_slot || !pulled_.is_copied()) {
      note.slot = reading_.slot;
      note.lake = lake_address(session_.database());
      note.published = reading_.published;
    }
    OutsidePosition position{pulled_.shape.table_id,
                             pulled_.is_copied() ? reading_.snapshot.place : pulled_.resumption.place, note.to_json()};
    if (pulled_.is_copied()) {
      // A snapshot that no stream meets need not be committed just for its place.
      const bool is_same = !copy_rows() && old != nullptr && old->outside && old->outside->note == position.note;
      if (is_same && note.slot.empty()) position = *old->outside;
      add_notices_of_copy(old);
      report_.fallback = pulled_.resumption.reason_to_copy;
    } else {
      pulled_.changes->write(table_);
      pulled_.changes.reset();
      report_.start = old->outside->version;
    }
    report_.end = position.version;
    report_.kind = pulled_.is_copied() ? "snapshot_diff" : "change_feed";
    table_.record({pulled_.settings.kind, pulled_.settings.settings, pulled_.settings.from_project, {}, position});
    return position;
  }

 private:
  void fit_columns() {
    const std::vector<std::string> key = key_in_lake(pulled_);
    const std::optional<Relation>& earlier = table_.earlier();
    if (earlier && earlier->source->outside) {
      const Schema& schema = *earlier->table->schema;
      const ColumnChanges changes(*earlier, pulled_.shape.fields);
      if (!reading_.is_full) changes.check_readers(session_);
      report_.notices = changes.notices();
      if (names_of(schema, schema.pk) == key && changes.apply(session_)) return;
    }
    invariant(pulled_.is_copied(), "a table that follows the log keeps its key");
    table_.create(pulled_.shape.fields, key);
  }

  /// Returns whether any row has changed.
  bool copy_rows() {
    session_.database().report_progress("copying " + pulled_.name);
    const ChunkFeed rows = [&](const std::function<void(DataChunk&)>& visit) {
      postgres::TableCopy copy(reading_.snapshot.reader, pulled_.shape);
      while (DataChunk* chunk = copy.next()) {
        session_.workspace().cancellation.check();
        visit(*chunk);
      }
    };
    if (session_.snapshot().at(pulled_.name).table->row_count != 0) return table_.replace_rows(rows);
    return table_.change([&](ChangeWriter& writer) { rows([&](DataChunk& chunk) { writer.insert(chunk); }); });
  }

  void add_notices_of_copy(const Source* old) {
    for (const std::string& column : pulled_.shape.unlogged_columns)
      report_.notices.push_back(
          fmt::format("the generated column {} is left out, since the server's log lacks it", column));
    if (pulled_.shape.is_partitioned && !pulled_.shape.has_primary_key) {
      report_.notices.emplace_back(
          "it has no primary key, so give each new partition a replica identity, or the server refuses to update it");
    }
    if (!reading_.holds_slot || !postgres_connection_of(old) || !old->outside) return;
    const ReadingNote note = ReadingNote::of(*old->outside);
    if (note.slot.empty() || note.lake == lake_address(session_.database())) return;
    report_.notices.push_back(fmt::format(
        "this lake now has a slot of its own; if the lake at {} is gone, run this on the server, which keeps "
        "all its log for that lake: {}",
        note.lake, postgres::commands_to_drop(note.slot)));
  }

  Session& session_;
  PulledTable& pulled_;
  const ServerReading& reading_;
  SourceReport& report_;
  SourceTable table_;
};

}  // namespace

std::vector<std::string> key_in_lake(const PulledTable& table) {
  std::vector<std::string> given = table.settings.settings.at("pk");
  const auto is_same = [](const std::string& a, const std::string& b) { return StringUtil::CIEquals(a, b); };
  const std::vector<std::string>& key = table.shape.key;
  if (key.empty()) return given;
  if (given.empty() || std::ranges::is_permutation(given, key, is_same)) return key;
  throw InvalidInputError(
      fmt::format("its pk is {}, but its key on the server is {}", fmt::join(given, ", "), fmt::join(key, ", ")),
      "leave pk out");
}

OutsidePosition write_pulled_table(Session& session, PulledTable& pulled, const ServerReading& reading,
                                   SourceReport& report) {
  return PulledTableWrite(session, pulled, reading, report).run();
}

}  // namespace lakelet
