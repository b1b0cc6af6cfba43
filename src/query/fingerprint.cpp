// The tokens in lower case stand for the statement's structure. Only the parser knows which words are names, whose
// case counts, and what a quoted token means, so its tree goes into the checksum too.
#include "query/fingerprint.h"

#include <duckdb/parser/parsed_data/create_type_info.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/multi_statement.hpp>
#include <duckdb/parser/statement/select_statement.hpp>

#include "columnar/duckdb.h"
#include "columnar/tree_writer.h"

namespace lakelet {
namespace {

/// DuckDB parses these keywords as the names of columns.
bool is_keyword_for_value(const std::string& word) {
  constexpr std::array<std::string_view, 10> keywords{
      "current_catalog",   "current_date", "current_role", "current_schema", "current_time",
      "current_timestamp", "current_user", "localtime",    "localtimestamp", "session_user"};
  return std::ranges::find(keywords, word) != keywords.end();
}

/// The parser puts functions and built-in types into one case. This does so for other types, and for the keywords
/// above, unless they are in an expression whose text may become a name.
class StatementWriter final : public TreeWriter {
 public:
  /// Returns false for a kind of statement that it does not know.
  bool write_statement(const duckdb::SQLStatement& statement) {
    switch (statement.type) {
      case duckdb::StatementType::SELECT_STATEMENT:
        write(statement.Cast<duckdb::SelectStatement>());
        return true;
      case duckdb::StatementType::CREATE_STATEMENT:
        return write_creation(*statement.Cast<duckdb::CreateStatement>().info);
      case duckdb::StatementType::MULTI_STATEMENT:
        return std::ranges::all_of(statement.Cast<duckdb::MultiStatement>().statements,
                                   [&](const auto& part) { return write_statement(*part); });
      default:
        return false;
    }
  }

 private:
  bool write_creation(const duckdb::CreateInfo& info) {
    const bool is_type = info.type == duckdb::CatalogType::TYPE_ENTRY;
    if (!is_type && info.type != duckdb::CatalogType::MACRO_ENTRY &&
        info.type != duckdb::CatalogType::TABLE_MACRO_ENTRY) {
      return false;
    }
    const auto* query = is_type ? info.Cast<duckdb::CreateTypeInfo>().query.get() : nullptr;
    // A PIVOT without a list of values first makes a temporary type of them, whose name is random.
    if (query == nullptr || !info.temporary) write(info);
    return query == nullptr || write_statement(*query);
  }

  bool leaves_out(duckdb::field_id_t /*id*/, std::string_view name) const override {
    return name == "sql" || name == "pivot_enum";
  }

  void OnObjectBegin() override {
    const bool names_column = tag() == "select_list" || tag() == "aggregates" || tag() == "pivots";
    is_shown_.push_back(is_shown_.back() || names_column);
    TreeWriter::OnObjectBegin();
  }

  void OnObjectEnd() override {
    is_shown_.pop_back();
    TreeWriter::OnObjectEnd();
  }

  void write_text(std::string_view text) override {
    // An expression's alias is written before its parts, and so is a function's name.
    if (tag() == "alias" && tag(1) == "select_list") is_shown_.back() = is_shown_[is_shown_.size() - 2];
    if (tag() == "function_name" && (text == "struct_pack" || text == "alias")) is_shown_.back() = true;
    const std::string lower = StringUtil::Lower(std::string(text));
    const bool is_caseless = tag() == "type_name" || (tag() == "column_names" && is_keyword_for_value(lower));
    TreeWriter::write_text(is_caseless && !is_shown_.back() ? lower : text);
  }

  /// For each object from the root on, whether its text may become a name.
  std::vector<bool> is_shown_{false};
};

/// `piece` reaches from the token's start to that of the next. A quoted token is left to the tree.
std::string token_in_lower_case(const duckdb::SimplifiedToken& token, std::string_view piece) {
  if (token.type == duckdb::SimplifiedTokenType::SIMPLIFIED_TOKEN_STRING_CONSTANT) return "'";
  if (piece.starts_with('"')) return "\"";
  const std::size_t end = std::min({piece.find_first_of(" \t\n\r\f\v"), piece.find("--"), piece.find("/*")});
  return StringUtil::Lower(std::string(piece.substr(0, end)));
}

std::optional<Checksum> checksum_of_statement(const std::string& sql) {
  std::string text;
  if (!duckdb::Parser::StripUnicodeSpaces(sql, text)) text = sql;
  duckdb::Parser parser;
  parser.ParseQuery(text);
  StatementWriter tree;
  if (parser.statements.size() != 1 || !tree.write_statement(*parser.statements[0])) return std::nullopt;

  ByteBuffer all;
  all.append_sized(tree.bytes());
  const auto tokens = duckdb::Parser::Tokenize(text);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::size_t end = i + 1 < tokens.size() ? tokens[i + 1].start : text.size();
    const std::string word =
        token_in_lower_case(tokens[i], std::string_view(text).substr(tokens[i].start, end - tokens[i].start));
    if (word != ";") all.append_sized(word);
  }
  return checksum(all.view());
}

}  // namespace

Checksum query_fingerprint(const std::string& sql) {
  std::optional<Checksum> parsed;
  try {
    parsed = checksum_of_statement(sql);
  } catch (const std::exception&) {
    // Whoever binds the text reports what is wrong with it.
    parsed.reset();
  }
  return std::max<Checksum>(parsed.value_or(checksum(sql)), 1);
}

}  // namespace lakelet
