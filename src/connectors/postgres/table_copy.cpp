#include "connectors/postgres/table_copy.h"

#include "base/errors.h"

namespace lakelet::postgres {
namespace {

/// COPY writes these letters after a backslash for the control characters from backspace on. Any other stands for
/// itself.
void unescape(ByteView text, std::string& plain) {
  constexpr ByteView letters = "btnvfr";
  plain.clear();
  for (std::size_t slash = text.find('\\'); slash != ByteView::npos; slash = text.find('\\')) {
    const char letter = text.at(slash + 1);
    const std::size_t control = letters.find(letter);
    plain.append(text.substr(0, slash)) += control == ByteView::npos ? letter : static_cast<char>('\b' + control);
    text.remove_prefix(slash + 2);
  }
  plain.append(text);
}

}  // namespace

void begin_snapshot(Server& server, const std::string& exported) {
  server.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  if (!exported.empty()) server.run("SET TRANSACTION SNAPSHOT " + server.quote_text(exported));
}

void lock_for_copy(Server& server, const TableShape& shape) {
  server.run(fmt::format("SELECT {} FROM {} LIMIT 0", quote_names(names_of(shape.fields)), shape.name), {},
             {{sql_state::no_privilege,
               fmt::format("run: GRANT SELECT ON {0} TO {1}; if it has row security, also: ALTER ROLE {1} BYPASSRLS",
                           shape.name, server.role())}});
}

TableCopy::TableCopy(std::shared_ptr<Server> server, const TableShape& shape)
    : server_(std::move(server)), fields_(shape.fields), rows_(fields_) {
  const std::string columns = quote_names(names_of(fields_));
  // Copying a table is faster than copying a query, but takes neither partitions nor generated columns.
  server_->run(shape.is_partitioned || shape.reads_generated
                   ? fmt::format("COPY (SELECT {} FROM {}) TO STDOUT", columns, shape.name)
                   : fmt::format("COPY {} ({}) TO STDOUT", shape.name, columns));
}

void TableCopy::add_line(ByteView line) {
  const bool has_escapes = line.find('\\') != ByteView::npos;
  for (idx_t column = 0; column < fields_.size(); ++column) {
    const std::size_t end = column + 1 == fields_.size() ? line.size() - 1 : line.find('\t');
    invariant(end != ByteView::npos, "a line of COPY has all its columns");
    const ByteView text = line.substr(0, end);
    line.remove_prefix(end + 1);
    if (!has_escapes) {
      rows_.set(column, text);
    } else if (text == "\\N") {
      rows_.set_null(column);
    } else {
      unescape(text, unescaped_);
      rows_.set(column, unescaped_);
    }
  }
  rows_.end_row();
}

DataChunk* TableCopy::next() {
  while (!rows_.full()) {
    const std::optional<ByteView> line = server_->receive();
    if (!line) break;
    add_line(*line);
  }
  return rows_.size() == 0 ? nullptr : &rows_.take();
}

}  // namespace lakelet::postgres
