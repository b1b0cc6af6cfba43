#include "catalog/names.h"

#include <utf8proc_wrapper.hpp>

#include "lakelet/error.h"

namespace lakelet {

void check_name_part(const std::string& part) {
  const auto is_forbidden = [](unsigned char letter) { return letter == '.' || letter < ' ' || letter == 0x7F; };
  if (part.empty() || std::ranges::any_of(part, is_forbidden) || !duckdb::Utf8Proc::IsValid(part.data(), part.size())) {
    throw InvalidInputError(fmt::format("{:?} cannot be the name of a table or a schema", part),
                            "use table or schema.table, with no other dot and no control character");
  }
}

QualifiedName QualifiedName::parse(const std::string& name) {
  const std::size_t dot = name.find('.');
  QualifiedName parts{default_schema, name};
  if (dot != std::string::npos) parts = {name.substr(0, dot), name.substr(dot + 1)};
  if (parts.table.find('.') != std::string::npos) check_name_part(name);
  check_name_part(parts.schema);
  check_name_part(parts.table);
  return parts;
}

std::string QualifiedName::text() const {
  return StringUtil::CIEquals(schema, default_schema) ? table : schema + "." + table;
}

std::string QualifiedName::sql() const { return quote_identifier(schema) + "." + quote_identifier(table); }

std::string quote_identifier(const std::string& name) { return duckdb::KeywordHelper::WriteQuoted(name, '"'); }

std::string quote_text(const std::string& text) { return duckdb::KeywordHelper::WriteQuoted(text, '\''); }

std::optional<std::string> column_after(const std::string& table_name, const std::string& text) {
  const auto [schema, table] = QualifiedName::parse(table_name);
  const std::string qualified = schema + "." + table;
  for (const std::string& name : {catalog_name + ("." + qualified), qualified, table_name}) {
    if (StringUtil::CIEquals(text.substr(0, name.size() + 1), name + ".")) return text.substr(name.size() + 1);
  }
  return std::nullopt;
}

}  // namespace lakelet
