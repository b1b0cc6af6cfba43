#include "connectors/postgres/address.h"

#include <duckdb/parser/keyword_helper.hpp>
#include <memory>

#include "base/uri.h"
#include "columnar/duckdb.h"
#include "connectors/postgres/library.h"
#include "lakelet/error.h"

namespace lakelet::postgres {
namespace {

/// libpq ends a password at its first @ or /, and would show the rest of it as a host or a database.
bool has_unescaped_password(const std::string& connection) {
  if (!connection.starts_with("postgres") || !is_uri(connection)) return false;
  const std::size_t end = connection.find_first_of("@/", connection.find("://") + 3);
  if (end == std::string::npos) return false;
  const std::size_t stray = connection.find('@', end + 1);
  return stray != std::string::npos && connection.find('=', connection.find('?', end)) > stray;
}

std::string quote_setting(const std::string& value) {
  if (!value.empty() && value.find_first_of(" \t\n\r\f\v'\\") == std::string::npos) return value;
  return "'" + StringUtil::Replace(StringUtil::Replace(value, "\\", "\\\\"), "'", "\\'") + "'";
}

bool is_bare_name(const std::string& part) {
  return std::ranges::all_of(part, [](unsigned char letter) {
    return std::isalnum(letter) || letter == '_' || letter == '$' || letter > 127;
  });
}

/// Reads one part of a table's name, and moves `at` to the dot after it or to the end.
std::string read_name_part(const std::string& text, std::size_t& at, bool folds) {
  if (text[at] == '"') {
    std::string part;
    for (std::size_t end = at + 1; end < text.size(); part += text[end++]) {
      if (text[end] != '"') continue;
      // Two quotes stand for one.
      if (text[++end] == '"') continue;
      if (end != text.size() && text[end] != '.') break;
      at = end;
      return part;
    }
  }
  const std::string part = text.substr(at, text.find('.', at) - at);
  at += part.size();
  return folds && is_bare_name(part) ? StringUtil::Lower(part) : part;
}

}  // namespace

ServerAddress::ServerAddress(std::string connection) : given_(std::move(connection)) {
  if (has_unescaped_password(given_)) {
    throw InvalidInputError("the connection's URI has an @ that does not end its user and password",
                            "in a password, write @ as %40 and / as %2F; or put the password in ~/.pgpass");
  }
  // libpq's own message quotes the word at fault, which may be a part of a password.
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      LAKELET_PQ(PQconninfoParse)(given_.c_str(), nullptr), LAKELET_PQ(PQconninfoFree));
  if (!options || given_.find('\0') != std::string::npos) {
    throw InvalidInputError("the connection is not one that libpq understands",
                            R"(check its keywords, as in "host=db dbname=shop user=lakelet" or )"
                            R"("postgresql://lakelet@db/shop"; put a value with spaces in single quotes)");
  }
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    if (*option->dispchar == '*' || std::string_view(option->keyword).starts_with("scram_")) {
      has_secrets_ = true;
    } else {
      text_ += fmt::format("{}{}={}", text_.empty() ? "" : " ", option->keyword, quote_setting(option->val));
    }
  }
}

std::string quote_name(const std::string& name) { return duckdb::KeywordHelper::WriteQuoted(name, '"'); }

std::string quote_names(const std::vector<std::string>& names, const std::string& prefix) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + prefix + quote_name(name);
  return list;
}

ServerTableName ServerTableName::parse(const std::string& text, bool folds) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at <= text.size(); ++at) parts.push_back(read_name_part(text, at, folds));
  if (parts.size() > 2 || std::ranges::count(parts, "") != 0) {
    throw InvalidInputError(fmt::format("{:?} is not the name of a table", text),
                            "give it as in public.orders, and put a name with a dot in double quotes");
  }
  std::ranges::for_each(parts, check_server_name);
  return {parts.size() == 2 ? parts.front() : "", parts.back()};
}

void check_server_name(const std::string& name) {
  constexpr std::size_t most_bytes = 63;
  if (name.size() <= most_bytes && name.find('\0') == std::string::npos) return;
  throw InvalidInputError(fmt::format("PostgreSQL cannot have the name {:?}", name),
                          fmt::format("choose one of at most {} bytes, without a NUL", most_bytes));
}

}  // namespace lakelet::postgres
