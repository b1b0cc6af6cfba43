// Reads the server's log through a slot, in the first protocol of `pgoutput`: whole transactions, in the order of their
// commits, and none that was rolled back.
#pragma once

#include "connectors/postgres/server_types.h"

namespace lakelet::postgres {

/// A place in the log, in bytes. It stands for the transactions whose commit records begin before it.
using Lsn = std::int64_t;

/// Gives a place that is after every commit so far, and that a stream will reach without waiting for more.
Lsn flush_log(Server& server);

/// The columns in which the log has a table's rows.
struct LoggedTable {
  struct Column {
    std::string name;
    ObjectId type = 0;
    /// Whether an old row has its value.
    bool identifies = false;
  };

  std::vector<Column> columns{};
  bool has_whole_old_rows = false;
};

struct LoggedValue {
  enum class Kind : char {
    null = 'n',
    /// A large value that an update has left alone, and that the server therefore does not send.
    unchanged = 'u',
    text = 't',
  };

  Kind kind = Kind::null;
  ByteView text{};
};

/// One value for each column of the LoggedTable. It is empty if the change has no such row.
using LoggedRow = std::vector<LoggedValue>;

class LogVisitor {
 public:
  virtual ~LogVisitor() = default;

  virtual void begin(Lsn commit_start) = 0;
  /// Comes before the first change of a table, and again whenever its columns may have changed.
  virtual void describe(ObjectId table, const LoggedTable& columns) = 0;
  /// An insert has no old row, and a delete no new one. An update has an old row if its identity changed or is whole.
  virtual void change(ObjectId table, bool is_insert, const LoggedRow& old_row, const LoggedRow& new_row) = 0;
  virtual void truncate(ObjectId table) = 0;
  virtual void commit(Lsn commit_end) = 0;
  /// Is asked after each message, and now and then while none comes.
  virtual bool wants_more() = 0;
};

/// It has the slot to itself for as long as it lives. Reading does not move the slot.
class LogStream {
 public:
  /// The slot's publication has its name. If the slot is past `start`, the server begins there without a word.
  LogStream(Server replication, const std::string& slot, Lsn start);

  /// Visits the transactions before `end`, unless the visitor has had enough before. Call it once.
  void read_until(Lsn end, LogVisitor& visitor);
  /// Lets the server forget the log before that place, and ends the stream.
  void confirm(Lsn place);

 private:
  void send_status(Lsn confirmed, bool wants_reply);

  Server server_;
};

}  // namespace lakelet::postgres
