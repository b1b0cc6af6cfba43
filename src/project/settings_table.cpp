#include "project/settings_table.h"

#include <sstream>

#include "columnar/duckdb.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

std::string place_of(const toml::source_region& region) {
  return fmt::format("{}, line {}", settings_file, region.begin.line);
}

std::string variable_value(const std::string& name, const std::string& place) {
  const auto is_name_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_name_letter)) {
    throw InvalidInputError(place + ": ${ is not followed by a variable's name and }",
                            "write ${NAME} for an environment variable, or $${ for the two characters themselves");
  }
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing here sets a variable.
  if (value == nullptr) {
    throw InvalidInputError(fmt::format("{}: the environment variable {} is not set", place, name),
                            "set it, or write $${ for the two characters themselves");
  }
  if (!duckdb::Value::StringIsValid(value)) {
    throw InvalidInputError(fmt::format("{}: the environment variable {} is not UTF-8", place, name), "set it again");
  }
  return value;
}

}  // namespace

void expand_variables(toml::node& node) {
  if (toml::table* table = node.as_table()) {
    for (auto&& [key, value] : *table) expand_variables(value);
  } else if (toml::array* items = node.as_array()) {
    for (toml::node& item : *items) expand_variables(item);
  }
  if (!node.is_string()) return;
  const std::string written = std::exchange(node.as_string()->get(), "");
  std::string& text = node.as_string()->get();
  for (std::string_view rest = written; !rest.empty();) {
    if (rest.starts_with("${")) {
      const std::size_t end = rest.find('}');
      text +=
          variable_value(std::string(end == std::string::npos ? "" : rest.substr(2, end - 2)), place_of(node.source()));
      rest.remove_prefix(end + 1);
    } else {
      text += rest.front();
      rest.remove_prefix(rest.starts_with("$${") ? 2 : 1);
    }
  }
}

toml::table parse_settings(const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InvalidInputError(fmt::format("{}: {}", place_of(error.source()), error.description()),
                            R"(fix the TOML; text goes in straight quotes, as in path = "data/orders")");
  }
}

void SettingsTable::allow_only(const std::vector<std::string>& known) const {
  const std::string where = path_.empty() ? "at the top" : fmt::format("in [{}]", path_);
  for (const std::string& key : keys()) {
    if (std::ranges::count(known, key) != 0) continue;
    fail(key, fmt::format("there is no setting {} {}", key, where),
         suggest(key, known, fmt::format("the settings {} are {}", where, fmt::join(known, ", "))));
  }
}

std::vector<std::string> SettingsTable::keys() const {
  std::vector<std::string> names;
  for (const auto& [key, value] : table_) names.emplace_back(key.str());
  std::ranges::stable_sort(names, {}, [&](const std::string& key) { return table_.get(key)->source().begin.line; });
  return names;
}

std::optional<std::string> SettingsTable::text(const std::string& key) const {
  const toml::node* value = table_.get(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) fail_type(key, "text in quotes", key + R"( = "...")");
  const std::string& text = value->as_string()->get();
  if (text.find('\0') != std::string::npos) fail(key, key + " holds a NUL character", "remove it");
  return text;
}

std::optional<bool> SettingsTable::flag(const std::string& key) const {
  const toml::node* value = table_.get(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_boolean()) fail_type(key, "true or false, with no quotes", key + " = true");
  return value->as_boolean()->get();
}

std::optional<std::uint64_t> SettingsTable::count(const std::string& key) const {
  const toml::node* value = table_.get(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_integer() || value->as_integer()->get() < 0) fail_type(key, "a whole number from 0 up", key + " = 2");
  return value->as_integer()->get();
}

std::optional<std::vector<std::string>> SettingsTable::texts(const std::string& key) const {
  const toml::node* value = table_.get(key);
  if (value == nullptr) return std::nullopt;
  if (value->is_string()) return std::vector{value->as_string()->get()};
  const toml::array* items = value->as_array();
  if (items == nullptr || (!items->empty() && !items->is_homogeneous<std::string>())) {
    fail_type(key, "a list of texts in quotes", key + R"( = ["a", "b"])");
  }
  std::vector<std::string> texts;
  for (const toml::node& item : *items) texts.push_back(item.as_string()->get());
  return texts;
}

std::optional<SettingsTable> SettingsTable::table(const std::string& key) const {
  const toml::node* value = table_.get(key);
  if (value == nullptr) return std::nullopt;
  const std::string path = path_.empty() ? key : path_ + "." + key;
  if (!value->is_table()) {
    const bool lacks_name = path_ == "sources" || path_ == "views" || path_ == "sinks";
    fail_type(key, "a table",
              fmt::format("[{}{}] on a line above its settings", lacks_name ? path_ : path,
                          lacks_name || path_.empty() ? ".NAME" : ""));
  }
  return SettingsTable(*value->as_table(), path);
}

std::vector<SettingsTable> SettingsTable::tables(const std::string& key) const {
  const toml::node* value = table_.get(key);
  if (value == nullptr) return {};
  const toml::array* items = value->as_array();
  if (items == nullptr || (!items->empty() && !items->is_array_of_tables())) {
    fail_type(key, "a list of tables", key + " = [{ ... }, { ... }]");
  }
  std::vector<SettingsTable> tables;
  for (const toml::node& item : *items) tables.emplace_back(*item.as_table(), path_ + "." + key);
  return tables;
}

Literal SettingsTable::literal_of(const std::string& key, const toml::node& value) const {
  if (value.is_string()) return value.as_string()->get();
  if (value.is_integer()) return value.as_integer()->get();
  if (value.is_floating_point()) return value.as_floating_point()->get();
  if (value.is_boolean()) return value.as_boolean()->get();
  if (!value.is_value()) fail_type(key, "a number, a date or a text", key + " = 0");
  std::ostringstream spelling;
  spelling << toml::node_view(value);
  if (!value.is_date_time()) return TypedText{spelling.str(), value.is_date() ? "DATE" : "TIME"};
  return TypedText{spelling.str(), value.as_date_time()->get().is_local() ? "TIMESTAMP" : "TIMESTAMPTZ"};
}

Literal SettingsTable::literal(const std::string& key) const {
  const toml::node* value = table_.get(key);
  return value != nullptr ? literal_of(key, *value) : Literal();
}

std::vector<Literal> SettingsTable::literals(const std::string& key) const {
  const toml::node* value = table_.get(key);
  if (value == nullptr) return {};
  const toml::array* items = value->as_array();
  if (items == nullptr || !std::ranges::all_of(*items, &toml::node::is_value))
    fail_type(key, "a list of numbers, dates or texts", key + R"( = ["a", "b"])");
  std::vector<Literal> values;
  for (const toml::node& item : *items) values.push_back(literal_of(key, item));
  return values;
}

std::string SettingsTable::origin(const std::string& key) const { return place_of(table_.get(key)->source()); }

void SettingsTable::fail(const std::string& key, const std::string& problem, const std::string& hint) const {
  throw InvalidInputError(origin(key) + ": " + problem, hint);
}

void SettingsTable::fail_type(const std::string& key, const char* expected, const std::string& example) const {
  fail(key, fmt::format("{} must be {}", key, expected), "write it as " + example);
}

}  // namespace lakelet
