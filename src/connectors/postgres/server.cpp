#include "connectors/postgres/server.h"

#include <poll.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "base/concurrency/call_scope.h"
#include "columnar/duckdb.h"
#include "connectors/postgres/library.h"
#include "lakelet/error.h"

namespace lakelet::postgres {
namespace {

using OwnedResult = std::unique_ptr<PGresult, void (*)(PGresult*)>;

std::string on_one_line(const char* message) {
  std::string line = StringUtil::Replace(StringUtil::Replace(message, "\n\t", " "), "\n", " ");
  StringUtil::Trim(line);
  return line;
}

std::string error_field(const PGresult& result, char field) {
  const char* text = LAKELET_PQ(PQresultErrorField)(&result, field);
  return text != nullptr ? text : "";
}

ServerAnswer read_answer(PGresult& result) {
  ServerAnswer answer{.written = std::strtoull(LAKELET_PQ(PQcmdTuples)(&result), nullptr, 10)};
  for (int row = 0; row < LAKELET_PQ(PQntuples)(&result); ++row) {
    std::vector<std::string>& values = answer.rows.emplace_back();
    for (int column = 0; column < LAKELET_PQ(PQnfields)(&result); ++column)
      values.emplace_back(LAKELET_PQ(PQgetvalue)(&result, row, column));
  }
  return answer;
}

/// Runs a call of libpq that blocks and cannot be interrupted. If `is_patient` turns false, it goes on unheeded.
template <class Work>
auto run_aside(Work work, const std::function<bool()>& is_patient) -> std::optional<decltype(work())> {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto outcome = task.get_future();
  std::thread(std::move(task)).detach();
  while (outcome.wait_for(poll_interval) != std::future_status::ready) {
    if (!is_patient()) return std::nullopt;
  }
  return outcome.get();
}

/// A server would not notice that we are gone while it waits for a lock.
void cancel_command(PGconn* connection) {
  const std::shared_ptr<PGcancel> request(LAKELET_PQ(PQgetCancel)(connection), LAKELET_PQ(PQfreeCancel));
  const auto send = [request] {
    std::array<char, 256> ignored{};
    return LAKELET_PQ(PQcancel)(request.get(), ignored.data(), ignored.size());
  };
  run_aside(send, [polls = 10]() mutable { return --polls > 0; });
}

PGconn* connect_blocking(const ServerAddress& address, Server::Protocol protocol) {
  // A later setting overrides an earlier one, and the user's all stand in the place of dbname.
  const bool has_own_timeout = std::getenv("PGCONNECT_TIMEOUT") != nullptr;
  const std::array<std::pair<const char*, const char*>, 6> settings{{
      {"fallback_application_name", "lakelet"},
      {"connect_timeout", has_own_timeout ? nullptr : "10"},
      {"keepalives_idle", "60"},
      {"dbname", address.with_secrets().c_str()},
      {"client_encoding", "UTF8"},
      {"replication", protocol == Server::Protocol::replication ? "database" : "false"},
  }};
  std::array<const char*, settings.size() + 1> keywords{};
  std::array<const char*, settings.size() + 1> values{};
  for (std::size_t i = 0; i < settings.size(); ++i) std::tie(keywords[i], values[i]) = settings[i];
  return LAKELET_PQ(PQconnectdbParams)(keywords.data(), values.data(), /*expand_dbname=*/1);
}

// libpq's other way to connect can be polled, but then it neither times out nor goes on to the next host.
PGconn* open_connection(const ServerAddress& address, Server::Protocol protocol) {
  const auto connect = [=] {
    return std::unique_ptr<PGconn, void (*)(PGconn*)>(connect_blocking(address, protocol), LAKELET_PQ(PQfinish));
  };
  auto connection = run_aside(connect, [] { return !CallScope::must_give_up(); });
  if (!connection) throw_cancelled();
  return connection->release();
}

}  // namespace

Server::Server(const ServerAddress& address, Protocol protocol)
    : protocol_(protocol),
      connection_(open_connection(address, protocol), Closer{getpid()}),
      message_(nullptr, LAKELET_PQ(PQfreemem)) {
  PGconn* connection = connection_.get();
  if (LAKELET_PQ(PQstatus)(connection) != CONNECTION_OK) {
    const bool needs_password = LAKELET_PQ(PQconnectionUsedPassword)(connection) != 0;
    throw StorageError("cannot connect to PostgreSQL: " + on_one_line(LAKELET_PQ(PQerrorMessage)(connection)),
                       needs_password ? "put the password in ~/.pgpass or PGPASSWORD, since a lake never stores one"
                                      : "check that the server runs, and that psql connects with the same string");
  }
  constexpr int oldest_version = 140000;
  if (version() < oldest_version) {
    throw UnsupportedError(fmt::format("the server runs PostgreSQL {}", version() / 10000),
                           "upgrade it to 14 or later");
  }
  LAKELET_PQ(PQsetNoticeProcessor)(connection, [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  LAKELET_PQ(PQsetnonblocking)(connection, 1);
}

void Server::Closer::operator()(PGconn* connection) const {
  if (process == getpid()) LAKELET_PQ(PQfinish)(connection);
}

bool Server::is_reusable() const {
  // A server says nothing on an idle connection, unless it is closing that.
  pollfd socket{LAKELET_PQ(PQsocket)(connection_.get()), POLLIN, 0};
  return connection_.get_deleter().process == getpid() &&
         LAKELET_PQ(PQtransactionStatus)(connection_.get()) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

int Server::version() const { return LAKELET_PQ(PQserverVersion)(connection_.get()); }

std::string Server::role() const { return quote_name(LAKELET_PQ(PQuser)(connection_.get())); }

std::string Server::database() const { return quote_name(LAKELET_PQ(PQdb)(connection_.get())); }

void Server::throw_lost() {
  throw StorageError("lost the connection to PostgreSQL: " + on_one_line(LAKELET_PQ(PQerrorMessage)(connection_.get())),
                     "try again once the server is back; nothing is lost or repeated");
}

void Server::throw_refused(const PGresult& result) {
  failed_state_ = error_field(result, PG_DIAG_SQLSTATE);
  if (failed_state_.empty()) throw_lost();
  std::string message = "PostgreSQL says: " + error_field(result, PG_DIAG_MESSAGE_PRIMARY);
  for (const char field : {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_CONTEXT}) {
    if (const std::string more = error_field(result, field); !more.empty()) message += "; " + on_one_line(more.c_str());
  }
  for (const auto& [state, advised] : advice_) {
    if (failed_state_.starts_with(state)) throw InvalidInputError(message, advised);
  }
  const std::string hint = error_field(result, PG_DIAG_MESSAGE_HINT);
  // These classes are about the connection, deadlocks, resources, locks, shutdowns and the server's own faults.
  for (const char* passing : {"08", "40", "53", "55", "57", "58", "XX"}) {
    if (failed_state_.starts_with(passing))
      throw StorageError(message, hint.empty() ? "try again; nothing is lost or repeated" : hint);
  }
  throw InvalidInputError(message, hint.empty() ? "mend that on the server, and try again" : hint);
}

/// Waits until the socket is ready, and takes in what has arrived. Returns false if `patience` ran out.
bool Server::wait(bool to_write, std::chrono::milliseconds patience) {
  PGconn* connection = connection_.get();
  pollfd socket{LAKELET_PQ(PQsocket)(connection), static_cast<short>(POLLIN | (to_write ? POLLOUT : 0)), 0};
  if (socket.fd < 0) throw_lost();
  for (; poll(&socket, 1, static_cast<int>(poll_interval.count())) <= 0; patience -= poll_interval) {
    if (CallScope::must_give_up()) {
      cancel_command(connection);
      throw_cancelled();
    }
    if (patience <= poll_interval) return false;
  }
  if (LAKELET_PQ(PQconsumeInput)(connection) == 0) throw_lost();
  return true;
}

void Server::flush() {
  while (const int status = LAKELET_PQ(PQflush)(connection_.get())) {
    if (status < 0) throw_lost();
    wait(/*to_write=*/true);
  }
}

ServerAnswer Server::collect_answer() {
  ServerAnswer answer;
  OwnedResult failure(nullptr, LAKELET_PQ(PQclear));
  flush();
  while (true) {
    while (LAKELET_PQ(PQisBusy)(connection_.get()) != 0) wait(/*to_write=*/false);
    OwnedResult result(LAKELET_PQ(PQgetResult)(connection_.get()), LAKELET_PQ(PQclear));
    if (!result) break;
    const ExecStatusType status = LAKELET_PQ(PQresultStatus)(result.get());
    is_receiving_ = status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH;
    if (is_receiving_ || status == PGRES_COPY_IN) break;
    if (status != PGRES_FATAL_ERROR) {
      answer = read_answer(*result);
    } else if (!failure) {
      failure = std::move(result);
    }
  }
  if (failure) throw_refused(*failure);
  return answer;
}

ServerAnswer Server::run(const std::string& sql, const std::vector<std::string>& parameters, Advice advice) {
  advice_ = std::move(advice);
  failed_state_.clear();
  std::vector<const char*> values;
  values.reserve(parameters.size());
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  const int is_sent =
      values.empty() ? LAKELET_PQ(PQsendQuery)(connection_.get(), sql.c_str())
                     : LAKELET_PQ(PQsendQueryParams)(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                                                     nullptr, values.data(), nullptr, nullptr, 0);
  if (is_sent == 0) throw_lost();
  return collect_answer();
}

std::string Server::ask(const std::string& sql, const std::vector<std::string>& parameters, Advice advice) {
  const ServerAnswer answer = run(sql, parameters, std::move(advice));
  return answer.rows.empty() ? "" : answer.rows[0].at(0);
}

void Server::run_when_slot_is_free(const std::string& sql, const std::vector<std::string>& parameters) {
  const bool was_free = retry_for(std::chrono::seconds(60), [&] {
    try {
      run(sql, parameters);
      return true;
    } catch (const StorageError&) {
      if (failed_state_ != sql_state::in_use) throw;
      return false;
    }
  });
  if (!was_free) run(sql, parameters, {{sql_state::in_use, "let that process end, and try again"}});
}

std::string Server::quote_text(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> quoted(
      LAKELET_PQ(PQescapeLiteral)(connection_.get(), text.data(), text.size()), LAKELET_PQ(PQfreemem));
  if (!quoted) throw InvalidInputError(fmt::format("{:?} is not UTF-8", text), "use another name");
  return quoted.get();
}

std::optional<ByteView> Server::receive(std::chrono::milliseconds patience) {
  for (int misses = 0; is_receiving_; ++misses) {
    char* bytes = nullptr;
    const int size = LAKELET_PQ(PQgetCopyData)(connection_.get(), &bytes, /*async=*/1);
    message_.reset(bytes);
    if (size > 0) return ByteView(bytes, static_cast<std::size_t>(size));
    if (size < -1) throw_lost();
    if (size == -1) {
      is_receiving_ = false;
      collect_answer();
      continue;
    }
    // The server sends each change of its log by itself, and waking us for each would take most of its time.
    if (misses == 1 && protocol_ == Protocol::replication) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (misses == 0) {
      if (LAKELET_PQ(PQconsumeInput)(connection_.get()) == 0) throw_lost();
    } else if (!wait(/*to_write=*/false, patience)) {
      return ByteView();
    }
  }
  return std::nullopt;
}

void Server::send(ByteView message) {
  if (LAKELET_PQ(PQputCopyData)(connection_.get(), message.data(), static_cast<int>(message.size())) != 1) {
    collect_answer();
    throw_lost();
  }
  flush();
}

ServerAnswer Server::end_copy() {
  if (LAKELET_PQ(PQputCopyEnd)(connection_.get(), nullptr) != 1) throw_lost();
  flush();
  while (receive()) {
  }
  return collect_answer();
}

Server connect_to_read(const ServerAddress& address, Server::Protocol protocol) {
  Server server(address, protocol);
  // Row security would hide rows from a copy that the log then shows. Switched off, it makes that copy fail instead.
  // What Lakelet writes on such a connection is of use only beside this server's own slot, so no standby need have it.
  server.run(R"(
    SELECT set_config(name, value, false)
    FROM (VALUES ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'), ('extra_float_digits', '3'),
                 ('bytea_output', 'hex'), ('row_security', 'off'), ('jit', 'off'), ('synchronous_commit', 'local'),
                 ('default_transaction_read_only', 'off'), ('default_transaction_isolation', 'read committed'),
                 ('statement_timeout', '0'), ('transaction_timeout', '0'), ('idle_session_timeout', '0'),
                 ('idle_in_transaction_session_timeout', '0'), ('wal_sender_timeout', '0'),
                 ('tcp_keepalives_idle', '60'), ('tcp_keepalives_interval', '10')) AS wanted(name, value)
    WHERE current_setting(name, true) IS NOT NULL)");
  return server;
}

bool retry_for(std::chrono::seconds patience, const std::function<bool()>& succeeds) {
  const auto end = std::chrono::steady_clock::now() + patience;
  for (std::chrono::milliseconds pause(1); !succeeds(); pause = std::min(2 * pause, 5 * poll_interval)) {
    if (CallScope::must_give_up()) throw_cancelled();
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace lakelet::postgres
