// Names of tables, views and sources: "orders" in the schema main, or "sales.orders". Letter case does not count.
#pragma once

#include <set>
#include <string>

#include "columnar/duckdb.h"

namespace lakelet {

/// What SQL calls the lake itself, as in lakelet.main.orders.
constexpr const char* catalog_name = "lakelet";
constexpr const char* default_schema = "main";

struct NameOrder {
  bool operator()(const std::string& a, const std::string& b) const { return StringUtil::CILessThan(a, b); }
};

using NameSet = std::set<std::string, NameOrder>;

struct QualifiedName {
  std::string schema;
  std::string table;

  /// Throws InvalidInputError for an empty part or a second dot.
  static QualifiedName parse(const std::string& name);

  /// The canonical name, by which the catalog knows it: without the schema if that is main.
  std::string text() const;
  /// The name in quotes, to be written into SQL.
  std::string sql() const;
};

inline std::string canonical_name(const std::string& name) { return QualifiedName::parse(name).text(); }

/// Refuses what cannot be a schema's or a table's own name.
void check_name_part(const std::string& part);

/// How the names of the views that are checks of `subject` begin.
inline std::string check_prefix(const std::string& subject) { return subject + " check "; }

std::string quote_identifier(const std::string& name);
std::string quote_text(const std::string& text);

/// What follows the table's name in `text`, if that starts with it. A column's own name may have dots.
std::optional<std::string> column_after(const std::string& table_name, const std::string& text);

}  // namespace lakelet
