#include "query/objects/object_parsing.h"

#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/create_statement.hpp>

#include "base/limits.h"

namespace lakelet {

duckdb::unique_ptr<duckdb::SelectStatement> parse_view_query(const std::string& text) {
  check_sql_size(text, "the query of a view");
  duckdb::Parser parser;
  parser.ParseQuery(text);
  auto& statements = parser.statements;
  if (statements.size() == 1 && statements[0]->type == duckdb::StatementType::MULTI_STATEMENT) {
    throw UnsupportedError("a view's columns cannot depend on its data, as those of this PIVOT do",
                           "list the values, as in PIVOT sales ON year IN (2024, 2025)");
  }
  if (statements.size() != 1 || statements[0]->type != duckdb::StatementType::SELECT_STATEMENT) {
    const char* found = statements.size() == 1 ? "another kind of statement" : "several statements";
    throw InvalidInputError(fmt::format("a view is one SELECT, but this is {}", statements.empty() ? "empty" : found),
                            "write just the query");
  }
  if (!statements[0]->named_param_map.empty()) {
    throw InvalidInputError("a view cannot have parameters", "write the values into the query");
  }
  return duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(std::move(statements[0]));
}

std::string macro_statement(const SqlObject& macro) {
  return fmt::format("CREATE MACRO {}{}",
                     duckdb::KeywordHelper::WriteOptionallyQuoted(QualifiedName::parse(macro.name).table), macro.sql);
}

duckdb::unique_ptr<duckdb::CreateMacroInfo> parse_stored_macro(const SqlObject& macro) {
  duckdb::Parser parser;
  parser.ParseQuery(macro_statement(macro));
  return duckdb::unique_ptr_cast<duckdb::CreateInfo, duckdb::CreateMacroInfo>(
      std::move(parser.statements.at(0)->Cast<duckdb::CreateStatement>().info));
}

std::string created_name(const duckdb::CreateInfo& statement, const std::string& name) {
  check_name_part(name);
  if (!statement.catalog.empty() && !StringUtil::CIEquals(statement.catalog, catalog_name)) {
    throw NotFoundError(fmt::format("there is no catalog named {}", statement.catalog), "write name or schema.name");
  }
  if (statement.schema.empty() || StringUtil::CIEquals(statement.schema, catalog_name)) return name;
  check_name_part(statement.schema);
  return QualifiedName{statement.schema, name}.text();
}

std::optional<SqlText> text_from_token(const SqlText& sql, std::string_view word) {
  std::string text;
  if (!duckdb::Parser::StripUnicodeSpaces(sql.text, text)) text = sql.text;
  int depth = 0;
  bool follows_dot = false;
  for (const duckdb::SimplifiedToken& token : duckdb::Parser::Tokenize(text)) {
    const char first = text[token.start];
    const bool is_name = token.type == duckdb::SimplifiedTokenType::SIMPLIFIED_TOKEN_IDENTIFIER;
    const std::size_t end = token.start + word.size();
    const bool goes_on = token.type == duckdb::SimplifiedTokenType::SIMPLIFIED_TOKEN_KEYWORD && end < text.size() &&
                         std::isalpha(static_cast<unsigned char>(text[end])) != 0;
    if (depth == 0 && !is_name && !goes_on && !follows_dot &&
        StringUtil::CIEquals(text.substr(token.start, word.size()), std::string(word))) {
      const auto lines = std::ranges::count(std::string_view(text).substr(0, token.start), '\n');
      return SqlText{text.substr(token.start), sql.origin, sql.first_line + static_cast<std::size_t>(lines)};
    }
    depth += first == '(' ? 1 : first == ')' ? -1 : 0;
    follows_dot = first == '.';
  }
  return std::nullopt;
}

}  // namespace lakelet
