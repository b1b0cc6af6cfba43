#include "commands/statements.h"

#include <charconv>
#include <duckdb/parser/parser.hpp>
#include <span>

#include <ranges>
#include "base/limits.h"
#include "catalog/names.h"
#include "lakelet/lake.h"
#include "query/objects/catalog_listing.h"
#include "views/retirement/bound.h"

namespace lakelet {
namespace {

using duckdb::SimplifiedToken;

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' ||
         (letter & 0x80) != 0;
}

/// Reads the tokens of one statement. DuckDB's tokenizer says only where each starts.
class Reader {
 public:
  Reader(const std::string& text, std::span<const SimplifiedToken> tokens, std::size_t end, std::size_t line)
      : text_(text), tokens_(tokens), start_(tokens.front().start), end_(end), line_(line) {}

  Statement read() {
    Statement statement{{text_.substr(start_, end_ - start_), "", line_}, {}, StringUtil::Lower(peek())};
    if (accept({"begin"}) || accept({"start"})) {
      statement.kind = transaction(TransactionStatement::begin);
    } else if (accept({"commit"}) || accept({"end"})) {
      statement.kind = transaction(TransactionStatement::commit);
    } else if (accept({"rollback"}) || accept({"abort"})) {
      statement.kind = transaction(TransactionStatement::roll_back);
    } else if (accept({"create", "materialized", "view"})) {
      statement.kind = create_view(false);
    } else if (accept({"create", "or", "replace", "materialized", "view"})) {
      statement.kind = create_view(true);
    } else if (accept({"refresh"})) {
      statement.kind = refresh();
    } else if (accept({"insert", "overwrite"})) {
      statement.kind = overwrite();
      statement.operation = "overwrite";
    } else if (const auto all = tokens_; accept({"drop", "materialized", "view"}) ||
                                         accept({"alter", "materialized", "view"}) ||
                                         accept({"comment", "on", "materialized", "view"})) {
      constexpr std::string_view word = "materialized";
      statement.sql.text.replace(all[all.size() - tokens_.size() - 2].start - start_, word.size(), word.size(), ' ');
      statement.kind = DuckDbStatement{true};
    } else if (accept({"create", "or", "replace", "index"}) || accept({"create", "or", "replace", "unique", "index"})) {
      for (const SimplifiedToken& word : all.subspan(1, 2)) {
        for (std::size_t at = word.start; is_word_letter(text_[at]); ++at) statement.sql.text[at - start_] = ' ';
      }
      statement.kind = DuckDbStatement{.replaces_index = true};
    } else if (accept({"show", "all", "tables"}) && tokens_.empty()) {
      statement.sql.text = show_all_tables;
    }
    return statement;
  }

 private:
  /// Returns a token without consuming it. A quoted token comes with its quotes.
  std::string peek(std::size_t ahead = 0) const {
    if (ahead >= tokens_.size()) return "";
    const std::size_t first = tokens_[ahead].start;
    const char quote = text_[first];
    std::size_t end = first + 1;
    if (quote == '"' || quote == '\'') {
      for (bool open = true; end < end_ && (open || text_[end] == quote); ++end) open = open != (text_[end] == quote);
    } else if (is_word_letter(quote)) {
      while (end < end_ && is_word_letter(text_[end])) ++end;
    }
    return text_.substr(first, end - first);
  }

  bool accept(std::initializer_list<const char*> words) {
    std::size_t ahead = 0;
    if (!std::ranges::all_of(words, [&](const char* word) { return StringUtil::CIEquals(peek(ahead++), word); })) {
      return false;
    }
    tokens_ = tokens_.subspan(words.size());
    return true;
  }

  void expect(bool found, const std::string& wanted) const {
    if (found) return;
    throw InvalidInputError(
        fmt::format("{}syntax error: expected {} but found {}", line_ > 1 ? fmt::format("line {}: ", line_) : "",
                    wanted, tokens_.empty() ? "the end of the statement" : peek()),
        "write " + form_);
  }

  std::string word(const std::string& wanted) {
    std::string token = peek();
    expect(!token.empty() && (is_word_letter(token[0]) || token.size() > 1), wanted);
    tokens_ = tokens_.subspan(1);
    if (is_word_letter(token[0])) return token;
    const std::string quote = token.substr(0, 1);
    return StringUtil::Replace(token.substr(1, token.size() - 2), quote + quote, quote);
  }

  std::string name() {
    std::vector<std::string> parts;
    do {
      check_name_part(parts.emplace_back(word("a name")));
    } while (accept({"."}));
    if (parts.size() > 1 && StringUtil::CIEquals(parts[0], catalog_name)) parts.erase(parts.begin());
    return canonical_name(fmt::to_string(fmt::join(parts, ".")));
  }

  TransactionStatement transaction(TransactionStatement kind) {
    form_ = "BEGIN, COMMIT or ROLLBACK";
    if (!accept({"transaction"})) accept({"work"});
    expect(tokens_.empty(), "the end of the statement");
    return kind;
  }

  std::string column() {
    std::string text = word("a table's column");
    while (accept({"."})) text += "." + word("a column");
    return text;
  }

  std::vector<std::string> columns() {
    std::vector<std::string> names;
    do {
      names.push_back(column());
    } while (accept({","}));
    expect(accept({")"}), ")");
    return names;
  }

  CheckRule check_rule() {
    if (accept({"unique", "("})) return Unique{columns()};
    CheckRule rule;
    if (accept({"not_null", "("})) {
      rule = NotNull{column()};
    } else if (accept({"expression", "("})) {
      rule = ExpressionCheck{word("a quoted condition")};
    } else {
      expect(accept({"references", "("}), "not_null, unique, expression or references");
      const std::string own = column();
      expect(accept({","}), "a comma");
      rule = References{own, column()};
    }
    expect(accept({")"}), ")");
    return rule;
  }

  std::vector<Check> checks() {
    const std::string outer_form = std::exchange(
        form_, "checks = (not_null(a), unique(a, b), expression('a > 0'), references(a, 'regions.name'))");
    expect(accept({"("}), "(");
    std::vector<Check> list;
    while (!accept({")"})) {
      expect(list.empty() || accept({","}), "a comma or )");
      list.emplace_back(check_rule());
    }
    form_ = outer_form;
    return list;
  }

  std::uint64_t shard_count() {
    const std::string digits = peek();
    std::uint64_t count = 0;
    const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
    expect(problem == std::errc() && *end == '\0' && text_[tokens_[0].start + digits.size()] != '.', "a whole number");
    tokens_ = tokens_.subspan(1);
    return count;
  }

  void view_setting(CreateViewStatement& view) {
    ViewOptions& options = view.options;
    const auto sharding = [&]() -> Sharding& {
      return options.shard_by ? *options.shard_by : options.shard_by.emplace();
    };
    if (accept({"arrives_within", "="})) {
      options.arrives_within = arrival_bound();
    } else if (accept({"shard_by", "="})) {
      sharding().key = accept({"("}) ? columns() : std::vector{column()};
    } else if (accept({"shards", "="})) {
      sharding().shards = shard_count();
    } else if (accept({"checks", "="})) {
      options.checks = checks();
      view.has_checks = true;
    } else if (accept({"full_refresh", "="})) {
      view.full_refresh = accept({"true"});
      expect(view.full_refresh || accept({"false"}), "true or false");
    } else {
      expect(accept({"refresh", "="}), "refresh =, arrives_within =, shard_by =, shards =, checks = or full_refresh =");
      options.refresh = parse_refresh_policy(word("'auto', 'incremental' or 'full'"));
    }
  }

  ArrivalBound arrival_bound() {
    const std::string outer_form = std::exchange(form_, "arrives_within = ('events.happened_at', INTERVAL '2 days')");
    expect(accept({"("}), "(");
    const std::string bounded = column();
    expect(accept({","}), "a comma");
    accept({"interval"});
    // A number's token is longer than its first word if it has a fraction.
    expect(tokens_.size() < 2 || text_[tokens_[0].start + peek().size()] != '.', "a whole number or a quoted delay");
    std::string text = word("a delay");
    if (peek() != ")") text += " " + word("a unit");
    expect(accept({")"}), ")");
    form_ = outer_form;
    if (const auto delay = parse_delay(text)) return {bounded, *delay};
    throw InvalidInputError(fmt::format("arrives_within: '{}' is not a delay of a fixed length", text),
                            "give it in weeks or shorter units, as in INTERVAL '2 days'");
  }

  CreateViewStatement create_view(bool replace) {
    form_ = "CREATE [OR REPLACE] MATERIALIZED VIEW name [WITH (refresh = 'incremental')] AS SELECT ...";
    CreateViewStatement view;
    view.options.replace = replace;
    view.if_not_exists = !replace && accept({"if", "not", "exists"});
    view.name = name();
    if (accept({"with", "("})) {
      NameSet given;
      do {
        expect(given.insert(peek()).second, "each setting once");
        view_setting(view);
      } while (accept({","}));
      expect(accept({")"}), ")");
    }
    expect(accept({"as"}), "AS");
    view.query = query().text;
    return view;
  }

  /// The rest of the statement.
  SqlText query() const {
    expect(!tokens_.empty(), "a query");
    const std::size_t first = tokens_.front().start;
    SqlText rest{text_.substr(first, end_ - first), "",
                 line_ + static_cast<std::size_t>(std::count(&text_[start_], &text_[first], '\n'))};
    StringUtil::RTrim(rest.text);
    return rest;
  }

  OverwriteStatement overwrite() {
    form_ = "INSERT OVERWRITE name SELECT ...";
    if (!accept({"into"})) accept({"table"});
    return {name(), query()};
  }

  RefreshStatement refresh() {
    form_ = "REFRESH MATERIALIZED VIEW name";
    expect(accept({"materialized", "view"}), "MATERIALIZED VIEW");
    RefreshStatement statement;
    do {
      statement.names.push_back(name());
    } while (accept({","}));
    expect(tokens_.empty(), "the end of the statement");
    return statement;
  }

  const std::string& text_;
  std::span<const SimplifiedToken> tokens_;
  std::size_t start_;
  std::size_t end_;
  std::size_t line_;
  std::string form_;
};

}  // namespace

std::vector<Statement> split_statements(const std::string& text) {
  check_sql_size(text, "the SQL");
  if (text.find('\0') != std::string::npos) {
    throw InvalidInputError("the SQL holds a NUL character", "write it as chr(0), or pass it as a parameter");
  }
  // The semicolon that is added is the last token, unless the tokenizer gave up before it.
  std::vector<SimplifiedToken> tokens = duckdb::Parser::Tokenize(text + "\n;");
  std::erase_if(tokens,
                [](const auto& token) { return token.type == duckdb::SimplifiedTokenType::SIMPLIFIED_TOKEN_COMMENT; });
  const bool complete = !tokens.empty() && tokens.back().start == text.size() + 1;

  std::vector<Statement> statements;
  std::size_t line = 1;
  std::size_t counted = 0;
  auto first = tokens.begin();
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (token->start < text.size() && text[token->start] != ';') continue;
    if (token != first) {
      line += static_cast<std::size_t>(std::count(&text[counted], &text[first->start], '\n'));
      counted = first->start;
      statements.push_back(Reader(text, {first, token}, std::min<std::size_t>(token->start, text.size()), line).read());
    }
    first = token + 1;
  }
  if (!complete) {
    // DuckDB's parser has the words for what is wrong, such as a quote that is never closed.
    const std::size_t rest = first == tokens.begin() ? 0 : first[-1].start + 1;
    line += static_cast<std::size_t>(std::count(&text[counted], &text[rest], '\n'));
    statements.push_back({{text.substr(rest), "", line}, {}, "sql"});
  }
  return statements;
}

std::vector<std::string> sql_parameters(const std::string& text) {
  std::vector<Statement> statements = split_statements(text);
  std::erase_if(statements,
                [](const Statement& one) { return std::holds_alternative<TransactionStatement>(one.kind); });
  const SqlText* sql = statements.empty() ? nullptr : statements.back().text_for_duckdb();
  if (sql == nullptr) return {};
  duckdb::Parser parser;
  with_lakelet_errors([&] { parser.ParseQuery(sql->text); }, *sql);
  std::map<idx_t, std::string> by_position;
  for (const auto& parsed : parser.statements) {
    for (const auto& [name, position] : parsed->named_param_map) by_position.emplace(position, name);
  }
  const auto names = std::views::values(by_position);
  return {names.begin(), names.end()};
}

bool is_complete_sql(const std::string& text) {
  try {
    // What is added is a statement of its own only if nothing is left open.
    const std::vector<Statement> statements = split_statements(text + "\nend_of_text");
    bool is_in_transaction = false;
    for (const Statement& statement : statements) {
      if (const auto* kind = std::get_if<TransactionStatement>(&statement.kind))
        is_in_transaction = *kind == TransactionStatement::begin;
    }
    return statements.back().sql.text == "end_of_text" && !is_in_transaction;
  } catch (const std::exception&) {
    return text.find_last_not_of(" \t\n") == text.rfind(';');  // Running it shows what is wrong.
  }
}

}  // namespace lakelet
