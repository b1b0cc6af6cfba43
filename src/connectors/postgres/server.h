// One connection to a PostgreSQL server. Every wait on it ends when the call that it works for is cancelled.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "base/bytes.h"
#include "connectors/postgres/address.h"

struct pg_conn;
struct pg_result;

namespace lakelet::postgres {

/// The SQLSTATEs that Lakelet has advice for. The first two digits alone stand for a whole class.
namespace sql_state {
constexpr const char* no_privilege = "42501";
constexpr const char* limit_reached = "53400";
constexpr const char* in_use = "55006";
constexpr const char* unfit_value = "22";
constexpr const char* duplicate_key = "23505";
constexpr const char* null_value = "23502";
}  // namespace sql_state

/// The hint for each SQLSTATE that a command may well fail with.
using Advice = std::map<std::string, std::string>;

struct ServerAnswer {
  /// The values as text. A NULL is empty.
  std::vector<std::vector<std::string>> rows{};
  /// How many rows the command wrote.
  std::uint64_t written = 0;
};

/// A server that cannot be reached or goes away gives StorageError, and one that refuses a command InvalidInputError.
class Server {
 public:
  enum class Protocol : std::uint8_t { sql, replication };

  explicit Server(const ServerAddress& address, Protocol protocol = Protocol::sql);

  /// Whether it is this process's, still open, and in no transaction.
  bool is_reusable() const;
  /// The server's version, such as 180006.
  int version() const;
  /// The names of the role that has logged in and of its database, quoted.
  std::string role() const;
  std::string database() const;

  /// Runs one command, or several if there are no parameters, and gives the last answer. If that starts a COPY, it
  /// returns at once.
  ServerAnswer run(const std::string& sql, const std::vector<std::string>& parameters = {}, Advice advice = {});
  /// The first value of the answer, which is empty if there is none.
  std::string ask(const std::string& sql, const std::vector<std::string>& parameters = {}, Advice advice = {});
  /// Runs a command that needs a slot to itself, and waits a while if another process is reading that.
  void run_when_slot_is_free(const std::string& sql, const std::vector<std::string>& parameters = {});
  /// Quotes a text for a command that takes no parameters.
  std::string quote_text(const std::string& text);

  /// Gives the next message of a COPY, which is good until the next call. It is empty if none came within `patience`,
  /// and there is none once the COPY has ended.
  std::optional<ByteView> receive(std::chrono::milliseconds patience = std::chrono::milliseconds::max());
  void send(ByteView message);
  /// Ends our side of a COPY, drops what the server still sends, and waits for the command to end.
  ServerAnswer end_copy();

 private:
  /// A forked child must not end its parent's session.
  struct Closer {
    void operator()(pg_conn* connection) const;

    pid_t process;
  };

  bool wait(bool to_write, std::chrono::milliseconds patience = std::chrono::milliseconds::max());
  void flush();
  ServerAnswer collect_answer();
  [[noreturn]] void throw_lost();
  [[noreturn]] void throw_refused(const pg_result& result);

  Protocol protocol_;
  std::unique_ptr<pg_conn, Closer> connection_;
  std::unique_ptr<char, void (*)(void*)> message_;
  /// The advice for the command that is running, and the SQLSTATE of the last one if it failed.
  Advice advice_;
  std::string failed_state_;
  bool is_receiving_ = false;
};

/// Connects with the settings under which text_values.h reads values, and with no time limits.
Server connect_to_read(const ServerAddress& address, Server::Protocol protocol = Server::Protocol::sql);

/// Calls `succeeds` until it does, and returns false if `patience` runs out first.
bool retry_for(std::chrono::seconds patience, const std::function<bool()>& succeeds);

}  // namespace lakelet::postgres
