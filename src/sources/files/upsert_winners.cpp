// An entry's key is the row's key, its file's name, a zero byte, its line and a number of its own, so each key's winner
// comes last. Its value is the row, or nothing for a stored row that is withdrawn: that has line 0, and so comes before
// the row that its file gives now.
#include "sources/files/upsert_winners.h"

namespace lakelet {
namespace {

constexpr std::size_t number_bytes = sizeof(std::uint64_t);

struct CandidateRow {
  Bytes key;
  std::string file;
  std::uint64_t line = 0;
  Bytes row;

  void read(const Entry& entry, std::size_t key_columns) {
    key = leading_values(entry.key, key_columns);
    const ByteView numbered = entry.key.substr(0, entry.key.size() - number_bytes);
    file = numbered.substr(key.size(), numbered.size() - key.size() - 1 - number_bytes);
    line = load_big_endian(numbered.data() + numbered.size() - number_bytes);
    row = entry.value;
  }
};

}  // namespace

UpsertWinners::UpsertWinners(const ReadingContext& context, const TableVersion& table, const RowUpdate& update)
    : context_(context),
      table_(table),
      update_(update),
      entries_(context.workspace, MergeRule::latest),
      keys_(context.workspace, table, table.schema->pk) {}

void UpsertWinners::add(DataChunk& rows, std::span<const std::uint64_t> lines) { add_rows(rows, lines, false); }

void UpsertWinners::add_stored(DataChunk& rows) { add_rows(rows, {}, true); }

void UpsertWinners::add_rows(DataChunk& rows, std::span<const std::uint64_t> lines, bool is_stored) {
  const Schema& schema = *table_.schema;
  const auto* files = flat_values<string_t>(rows.data[schema.fields.size() - 1], rows.size());
  const RowEncoder values(rows, schema.fields.size(), Equality::exact);
  const RowEncoder keys(rows, positions_of(schema.pk, schema.fields), Equality::sql);
  ByteBuffer key;
  ByteBuffer value;
  for (idx_t row = 0; row < rows.size(); ++row) {
    key.clear();
    keys.encode(row, key);
    if (!is_stored && table_.row_count != 0) keys_.add({key.view(), {}, 1});
    const ByteView file(files[row].GetData(), files[row].GetSize());
    key.append(file);
    key.append_byte(0);
    key.append_big_endian(lines.empty() ? std::uint64_t{0} : lines[row]);
    key.append_big_endian(count_++);
    value.clear();
    if (!is_stored || !update_.replaced.contains(std::string(file))) values.encode(row, value);
    entries_.add({key.view(), value.view(), 1});
  }
}

void UpsertWinners::find_stored_rows(RowIdSet& ids) {
  keys_.drain([&](ByteView key, ByteView /*suffix*/, const Entry& /*entry*/) {
    keys_.find(key, [&](RowId id) { ids.add(id); });
  });
}

std::optional<std::string> UpsertWinners::decide(const std::function<void(DataChunk&)>& visit) {
  RowBuffer winners(types_of(table_.schema->fields));
  std::optional<std::string> read_before;
  CandidateRow last;
  CandidateRow next;
  Bytes winner;
  const auto finish_key = [&] {
    const bool lost_its_row = !last.key.empty() && last.row.empty();
    if (lost_its_row && !update_.unread.empty() && update_.unread.front()->file.name < last.file) {
      read_before = std::max(read_before.value_or(""), last.file);
    }
    if (!winner.empty() && !read_before) winners.add(winner);
    if (winners.full()) visit(winners.decode());
    winner.clear();
  };
  entries_.drain([&](const Entry& entry) {
    next.read(entry, table_.schema->pk.size());
    if (next.key != last.key) {
      finish_key();
    } else if (next.file == last.file && !last.row.empty()) {
      refuse_duplicate_key(next.key, next.file, last.line, next.line);
    }
    std::swap(last, next);
    if (!last.row.empty()) winner = last.row;
  });
  finish_key();
  if (winners.size() != 0) visit(winners.decode());
  return read_before;
}

void UpsertWinners::refuse_duplicate_key(ByteView key, const std::string& file, std::uint64_t first,
                                         std::uint64_t second) const {
  const auto found =
      std::ranges::find_if(update_.files, [&](const ComparedFile* one) { return one->file.name == file; });
  const auto place = [&](std::uint64_t line) {
    return found == update_.files.end() ? file : (*found)->file.place(line);
  };
  throw InvalidInputError(fmt::format("{}: duplicate key {} in {}, also in {}", place(second),
                                      describe_key(*table_.schema, key), context_.settings.name, place(first)),
                          "remove one of the rows: a later file replaces a key's row, but a later line does not");
}

}  // namespace lakelet
