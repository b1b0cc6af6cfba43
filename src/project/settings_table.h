// One table of lakelet.toml, read strictly: every error names its line, and no key goes unnoticed.
#pragma once

#include <toml++/toml.h>

#include <optional>
#include <string>
#include <vector>

#include "lakelet/filter.h"
#include "lakelet/suggestion.h"

namespace lakelet {

constexpr const char* settings_file = "lakelet.toml";

toml::table parse_settings(const std::string& text);
/// Replaces each `${NAME}` in the strings under `node` by that environment variable. It comes after parsing, so a
/// variable's value stays text, whatever quotes it holds.
void expand_variables(toml::node& node);

/// A view of a TOML table, which must outlive it. A missing key gives nothing; a value of another type is an error.
class SettingsTable {
 public:
  /// `path` is the table's name, such as "sources.orders". It is empty for the top of the file.
  SettingsTable(const toml::table& table, std::string path) : table_(table), path_(std::move(path)) {}

  /// Refuses any other key, suggesting one of `known`.
  void allow_only(const std::vector<std::string>& known) const;

  std::vector<std::string> keys() const;
  std::optional<std::string> text(const std::string& key) const;
  std::optional<bool> flag(const std::string& key) const;
  std::optional<std::uint64_t> count(const std::string& key) const;
  /// Reads a list of texts. A single text counts as a list of one.
  std::optional<std::vector<std::string>> texts(const std::string& key) const;
  std::optional<SettingsTable> table(const std::string& key) const;
  std::vector<SettingsTable> tables(const std::string& key) const;
  bool has(const std::string& key) const { return table_.contains(key); }
  bool has_table(const std::string& key) const { return table_[key].is_table(); }
  /// Reads a single value of any type, or NULL if the key is missing.
  Literal literal(const std::string& key) const;
  /// Reads a list of such values, which is empty if the key is missing.
  std::vector<Literal> literals(const std::string& key) const;

  /// Says where a key that exists is written, such as "lakelet.toml, line 4".
  std::string origin(const std::string& key) const;
  [[noreturn]] void fail(const std::string& key, const std::string& problem, const std::string& hint) const;

 private:
  Literal literal_of(const std::string& key, const toml::node& value) const;
  [[noreturn]] void fail_type(const std::string& key, const char* expected, const std::string& example) const;

  const toml::table& table_;
  std::string path_;
};

}  // namespace lakelet
