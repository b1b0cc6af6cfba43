#include "connectors/postgres/log_stream.h"

#include "lakelet/error.h"

namespace lakelet::postgres {
namespace {

/// Reads the fields of one message, whose numbers are big-endian.
class MessageFields {
 public:
  explicit MessageFields(ByteView bytes) : rest_(bytes) {}

  ByteView bytes(std::size_t count) {
    if (count > rest_.size()) throw StorageError("PostgreSQL sent a message that ends too early", "try again");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  char letter() { return bytes(1)[0]; }
  std::uint16_t int16() { return __builtin_bswap16(load<std::uint16_t>(bytes(2).data())); }
  std::uint32_t int32() { return __builtin_bswap32(load<std::uint32_t>(bytes(4).data())); }
  Lsn lsn() { return static_cast<Lsn>(load_big_endian(bytes(8).data())); }
  ByteView name() {
    const ByteView text = bytes(rest_.find('\0'));
    letter();
    return text;
  }

  void row(LoggedRow& values) {
    values.resize(int16());
    for (LoggedValue& value : values) {
      value.kind = static_cast<LoggedValue::Kind>(letter());
      value.text = value.kind == LoggedValue::Kind::text ? bytes(int32()) : ByteView();
    }
  }

 private:
  ByteView rest_;
};

class OutputDecoder {
 public:
  OutputDecoder(LogVisitor& visitor, Lsn end) : visitor_(visitor), end_(end) {}

  /// Returns false once the end has been reached.
  bool decode(MessageFields fields) {
    if (fields.letter() == 'k') return fields.lsn() < end_ || is_in_transaction_;
    constexpr std::size_t places_and_time_bytes = 24;
    fields.bytes(places_and_time_bytes);
    switch (const char kind = fields.letter()) {
      case 'B':
        return begin(fields.lsn());
      case 'C':
        return commit(fields);
      case 'R':
        describe(fields);
        break;
      case 'I':
      case 'U':
      case 'D':
        change(kind, fields);
        break;
      case 'T':
        truncate(fields);
        break;
      default:  // The others name a type, or the origin of a transaction.
        break;
    }
    return true;
  }

 private:
  bool begin(Lsn commit_start) {
    is_in_transaction_ = commit_start < end_;
    if (is_in_transaction_) visitor_.begin(commit_start);
    return is_in_transaction_;
  }

  bool commit(MessageFields& fields) {
    constexpr std::size_t flags_and_start_bytes = 9;
    fields.bytes(flags_and_start_bytes);
    const Lsn commit_end = fields.lsn();
    is_in_transaction_ = false;
    visitor_.commit(commit_end);
    return commit_end < end_;
  }

  void describe(MessageFields& fields) {
    const ObjectId id = fields.int32();
    fields.name();  // Its schema.
    fields.name();
    LoggedTable table{.has_whole_old_rows = fields.letter() == 'f'};
    table.columns.resize(fields.int16());
    for (LoggedTable::Column& column : table.columns) {
      column.identifies = (fields.letter() & 1) != 0;
      column.name = fields.name();
      column.type = fields.int32();
      fields.int32();  // The type's modifier.
    }
    visitor_.describe(id, table);
  }

  void change(char kind, MessageFields& fields) {
    const ObjectId id = fields.int32();
    old_row_.clear();
    new_row_.clear();
    if (fields.letter() != 'N') {
      fields.row(old_row_);
      if (kind == 'U') fields.letter();
    }
    if (kind != 'D') fields.row(new_row_);
    visitor_.change(id, kind == 'I', old_row_, new_row_);
  }

  void truncate(MessageFields& fields) {
    const std::uint32_t count = fields.int32();
    fields.letter();  // Its options.
    for (std::uint32_t i = 0; i < count; ++i) visitor_.truncate(fields.int32());
  }

  LogVisitor& visitor_;
  Lsn end_;
  bool is_in_transaction_ = false;
  LoggedRow old_row_;
  LoggedRow new_row_;
};

}  // namespace

Lsn flush_log(Server& server) {
  // A stream sees only what is on disk. That may lack a commit that did not wait, or end within a record. Committing a
  // message, which no reader of a publication gets, flushes all before it.
  return std::stoll(server.ask(R"(
    SELECT CASE WHEN pg_current_wal_insert_lsn() > flushed THEN pg_logical_emit_message(true, 'lakelet', ''::text)
                ELSE flushed END - '0/0'
    FROM pg_current_wal_flush_lsn() AS flushed)"));
}

LogStream::LogStream(Server replication, const std::string& slot, Lsn start) : server_(std::move(replication)) {
  server_.run_when_slot_is_free(
      fmt::format("START_REPLICATION SLOT {0} LOGICAL {1:X}/{2:X} (proto_version '1', publication_names '{0}')", slot,
                  start >> 32, start & UINT32_MAX));
}

void LogStream::send_status(Lsn confirmed, bool wants_reply) {
  ByteBuffer status;
  status.append_byte('r');
  // The places up to which we have written, flushed and applied the log; and our clock, which is only for statistics.
  for (const Lsn field : {confirmed, confirmed, confirmed, Lsn{0}})
    status.append_big_endian(static_cast<std::uint64_t>(field));
  status.append_byte(wants_reply ? 1 : 0);
  server_.send(status.view());
}

void LogStream::read_until(Lsn end, LogVisitor& visitor) {
  constexpr std::chrono::milliseconds patience(40);
  OutputDecoder decoder(visitor, end);
  while (visitor.wants_more()) {
    const std::optional<ByteView> message = server_.receive(patience);
    if (!message) throw StorageError("PostgreSQL has ended the stream of changes", "try again once the server is back");
    // While it passes over other tables' changes, the server says how far it is only if we ask.
    if (message->empty()) {
      send_status(0, /*wants_reply=*/true);
    } else if (!decoder.decode(MessageFields(*message))) {
      return;
    }
  }
}

void LogStream::confirm(Lsn place) {
  send_status(place, /*wants_reply=*/false);
  server_.end_copy();
}

}  // namespace lakelet::postgres
