// Where a table is: the connection to its database, and its name there.
#pragma once

#include <string>
#include <vector>

namespace lakelet::postgres {

constexpr const char* connector_kind = "postgres";

class ServerAddress {
 public:
  /// Throws InvalidInputError, which does not repeat the text, unless it is one of libpq's connection strings.
  explicit ServerAddress(std::string connection);

  /// The connection as it was given, which may hold a password. It is for libpq alone.
  const std::string& with_secrets() const { return given_; }
  /// The connection without secrets, as keywords in libpq's order. Two spellings of the same settings give one text.
  const std::string& text() const { return text_; }
  bool has_secrets() const { return has_secrets_; }

 private:
  std::string given_;
  std::string text_;
  bool has_secrets_ = false;
};

/// Quotes a name, so that SQL takes it as it is.
std::string quote_name(const std::string& name);
/// Quotes the names, puts `prefix` before each, and joins them with commas.
std::string quote_names(const std::vector<std::string>& names, const std::string& prefix = "");

struct ServerTableName {
  /// Reads "table" or "schema.table". A part that SQL would take without quotes gets small letters, unless `folds` is
  /// false. A part in double quotes is unquoted, and any other is taken as it is.
  static ServerTableName parse(const std::string& text, bool folds = true);

  std::string quoted() const { return (schema.empty() ? "" : quote_name(schema) + ".") + quote_name(table); }

  /// Empty for a table that the server's search path finds.
  std::string schema;
  std::string table;
};

/// Throws InvalidInputError for a name that the server would cut short or refuse.
void check_server_name(const std::string& name);

}  // namespace lakelet::postgres
