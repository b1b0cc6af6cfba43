#include "editing/keyed_change.h"

#include "base/errors.h"
#include "columnar/column_matcher.h"
#include "columnar/row_encoder.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

// In the sort, one of these follows the key. A weighted row follows its tag, so that equal ones add up.
constexpr char put_tag = 'p';
constexpr char erase_tag = 'e';
constexpr char weighted_tag = 'w';
constexpr char stored_tag = 's';

constexpr Checksum written_row = 1;
constexpr Checksum erased_key = 3;

Bytes fingerprint_bytes(ByteView row) {
  const auto hash = fingerprint(row);
  return {hash.data(), hash.size()};
}

FieldId key_column(const Schema& keys, const Field& wanted, const std::string& table_name) {
  if (const Field* column = keys.find(wanted.name)) return column->id;
  throw DeltaError(fmt::format("delete_keys lacks the column {}, which is in the key of {}", wanted.name, table_name),
                   "give all of the key's columns");
}

}  // namespace

void check_key_has_values(const std::string& table_name, const Schema& schema, ByteView key) {
  for (const char* at = key.data(); at != key.data() + key.size(); at = skip_value(at)) {
    if (static_cast<std::uint8_t>(*at) != value_tag::null) continue;
    throw DeltaError(fmt::format("a row for {} has NULL in its key: {}", table_name, describe_key(schema, key)),
                     "leave such rows out, or give them a value, as with coalesce()");
  }
}

KeyedChange::KeyedChange(Workspace& workspace, ChangeWriter& writer, Bytes hidden_values)
    : workspace_(workspace),
      writer_(writer),
      table_(*writer.target().table),
      fields_(table_.schema->visible_fields()),
      hidden_values_(std::move(hidden_values)),
      scratch_(workspace),
      by_key_(scratch_, MergeRule::sum),
      by_id_(scratch_, MergeRule::sum),
      inserted_(types_of(table_.schema->fields)) {
  invariant(table_.schema->key_kind == KeyKind::primary, "a change by key has a table with a key");
}

/// Calls `visit(number, key, row)`, which may add to the key.
template <class Visit>
void KeyedChange::for_each_row(DataChunk& rows, Visit visit) {
  workspace_.cancellation.check();
  const RowEncoder keys(rows, positions_of(table_.schema->pk, fields_), Equality::sql);
  const RowEncoder values(rows, fields_.size(), Equality::exact);
  ByteBuffer key;
  ByteBuffer value;
  for (idx_t row = 0; row < rows.size(); ++row) {
    key.clear();
    keys.encode(row, key);
    value.clear();
    values.encode(row, value);
    visit(row, key, value.view());
  }
}

void KeyedChange::put(DataChunk& rows) {
  for_each_row(rows, [&](idx_t /*number*/, ByteBuffer& key, ByteView row) {
    key.append_byte(put_tag);
    by_key_.add({key.view(), row, 1});
  });
}

void KeyedChange::erase_keys(RowSource& keys) {
  const Schema given{keys.fields()};
  const Fields wanted = table_.schema->key_fields();
  std::optional<ColumnMatcher> matcher;
  std::vector<idx_t> columns;
  ByteBuffer key;
  while (DataChunk* rows = keys.next()) {
    workspace_.cancellation.check();
    // Data without rows need not have the columns.
    if (!matcher) {
      FieldIds found;
      for (const Field& field : wanted) found.push_back(key_column(given, field, writer_.target().name));
      columns = positions_of(found, given.fields);
      matcher.emplace(workspace_.context, given.select(found), wanted, writer_.target().name);
    }
    BorrowedChunk own(rows->size());
    for (const idx_t column : columns) own.add(rows->data[column]);
    const RowEncoder encoder(matcher->match(own), wanted.size(), Equality::sql);
    for (idx_t row = 0; row < rows->size(); ++row) {
      key.clear();
      encoder.encode(row, key);
      key.append_byte(erase_tag);
      by_key_.add({key.view(), {}, 1});
    }
  }
}

void KeyedChange::add(DataChunk& rows, const Weight* weights) {
  for_each_row(rows, [&](idx_t number, ByteBuffer& key, ByteView row) {
    key.append_byte(weighted_tag);
    key.append(row);
    by_key_.add({key.view(), {}, weights[number]});
  });
}

void KeyedChange::erase_others() {
  erases_others_ = true;
  ByteBuffer value;
  scan_table(workspace_, table_, {.fields = fields_}, [&](DataChunk& rows) {
    const RowId* ids = row_ids_of(rows);
    for_each_row(rows, [&](idx_t number, ByteBuffer& key, ByteView row) {
      key.append_byte(stored_tag);
      const auto hash = fingerprint(row);
      value.assign({hash.data(), hash.size()});
      value.append_big_endian(ids[number]);
      by_key_.add({key.view(), value.view(), 1});
    });
  });
}

void KeyedChange::refuse_duplicate(ByteView key) const {
  throw DeltaError(fmt::format("duplicate key {} in {}", describe_key(*table_.schema, key), writer_.target().name),
                   "give one row for each key; with weights, remove a key's old row as well as adding its new one");
}

void KeyedChange::refuse_removal(ByteView row, const std::string& problem) const {
  throw DeltaError(fmt::format("cannot remove the row {} from {}: {}", describe_row(row, types_of(fields_)),
                               writer_.target().name, problem),
                   "remove a row once, with the values that it has; or delete by key, which needs no old values");
}

void KeyedChange::note_effect(ByteView bytes, Checksum kind) { effect_ += checksum(bytes) * kind; }

void KeyedChange::gather(const Entry& entry, ByteView rest, Group& group) const {
  const char tag = rest.front();
  if (tag == erase_tag) {
    group.is_erased = true;
  } else if (tag == stored_tag) {
    group.holder = row_id_of(entry.value);
    group.held = without_row_id(entry.value);
  } else if (entry.weight > 0) {
    if (entry.weight > 1 || !group.wanted.empty()) refuse_duplicate(group.key);
    group.is_added = tag == weighted_tag;
    group.wanted = group.is_added ? rest.substr(1) : entry.value;
  } else {
    if (entry.weight < -1 || !group.removed.empty()) {
      refuse_removal(rest.substr(1), describe_key(*table_.schema, group.key) + " is removed more than once");
    }
    group.removed = rest.substr(1);
  }
}

void KeyedChange::settle(Group& group, IndexCursor& holders) {
  check_key_has_values(writer_.target().name, *table_.schema, group.key);
  if (!erases_others_) {
    holders.scan_key(group.key);
    if (holders.valid()) group.holder = row_id_of(holders.entry().key);
  }
  if (!group.holder) {
    if (!group.removed.empty()) refuse_removal(group.removed, "it has no " + describe_key(*table_.schema, group.key));
    if (group.wanted.empty()) return;
    note_effect(group.wanted, written_row);
    inserted_.add(group.wanted, hidden_values_);
    if (inserted_.full()) writer_.insert(inserted_.decode());
    return;
  }
  if (group.is_added && group.removed.empty() && !group.is_erased) refuse_duplicate(group.key);
  if (group.wanted.empty()) {
    note_effect(group.key, erased_key);
    writer_.erase(&*group.holder, 1);
    if (group.removed.empty()) return;
  } else if (erases_others_ && group.held == fingerprint_bytes(group.wanted)) {
    return;
  }
  ByteBuffer id;
  id.append_big_endian(*group.holder);
  ByteBuffer rows;
  rows.append_varint(group.removed.size());
  rows.append(group.removed);
  rows.append(group.wanted);
  by_id_.add({id.view(), rows.view(), 1});
  met_.add(*group.holder);
}

void KeyedChange::compare_with_stored() {
  const Fields& all = table_.schema->fields;
  IndexCursor given(scratch_, {by_id_.write_run()}, MergeRule::sum);
  RowBuffer patched(types_of(all));
  ByteBuffer id;
  scan_table(workspace_, table_, {.fields = all, .only = &met_, .are_live = true}, [&](DataChunk& stored) {
    const RowId* ids = row_ids_of(stored);
    duckdb::SelectionVector differing(stored.size());
    for_each_row(stored, [&](idx_t number, ByteBuffer& key, ByteView row) {
      id.clear();
      id.append_big_endian(ids[number]);
      given.scan_prefix(id.view());
      const ByteView value = given.entry().value;
      const char* at = value.data();
      const std::size_t removed_bytes = read_varint(at);
      const ByteView removed(at, removed_bytes);
      const ByteView wanted = value.substr(static_cast<std::size_t>(at - value.data()) + removed_bytes);
      if (!removed.empty() && removed != row) {
        refuse_removal(removed, fmt::format("its row with {} is {}", describe_key(*table_.schema, key.view()),
                                            describe_row(row, types_of(fields_))));
      }
      if (wanted.empty() || wanted == row) return;
      note_effect(wanted, written_row);
      differing.set_index(patched.size(), number);
      patched.add(wanted, hidden_values_);
    });
    if (patched.size() == 0) return;
    BorrowedChunk old(stored, stored.ColumnCount());
    old.Slice(differing, patched.size());
    BorrowedChunk rows(patched.decode(), all.size());
    rows.add(old.data.back());
    replace_rows(rows, old);
  });
}

void KeyedChange::patch_apart(const FieldIds& fields, ChangeWriter& patches) {
  patches_ = &patches;
  for (idx_t column = 0; column < fields_.size(); ++column) {
    if (!contains(fields, fields_[column].id)) other_columns_.push_back(column);
  }
}

void KeyedChange::replace_rows(DataChunk& rows, DataChunk& old) {
  if (patches_ == nullptr) return writer_.replace_rows(rows, old);
  const RowEncoder new_values(rows, other_columns_, Equality::exact);
  const RowEncoder old_values(old, other_columns_, Equality::exact);
  std::map<bool, std::vector<duckdb::sel_t>> by_sameness;
  ByteBuffer now;
  ByteBuffer before;
  for (idx_t row = 0; row < rows.size(); ++row) {
    now.clear();
    before.clear();
    new_values.encode(row, now);
    old_values.encode(row, before);
    by_sameness[now.view() == before.view()].push_back(static_cast<duckdb::sel_t>(row));
  }
  for (auto& [is_same, numbers] : by_sameness) {
    BorrowedChunk picked(rows, rows.ColumnCount());
    BorrowedChunk picked_old(old, old.ColumnCount());
    picked.Slice(duckdb::SelectionVector(numbers.data()), numbers.size());
    picked_old.Slice(duckdb::SelectionVector(numbers.data()), numbers.size());
    (is_same ? *patches_ : writer_).replace_rows(picked, picked_old);
  }
}

Checksum KeyedChange::finish() {
  IndexCursor holders(workspace_, table_.keys, MergeRule::sum);
  Group group;
  by_key_.drain([&](const Entry& entry) {
    const ByteView key = leading_values(entry.key, table_.schema->pk.size());
    if (key != group.key) {
      if (!group.key.empty()) settle(group, holders);
      group = {Bytes(key)};
    }
    gather(entry, entry.key.substr(key.size()), group);
  });
  if (!group.key.empty()) settle(group, holders);
  if (inserted_.size() != 0) writer_.insert(inserted_.decode());
  if (!met_.empty()) compare_with_stored();
  return writer_.inserted() + writer_.edited() == 0 ? 0 : effect_ | 1;
}

}  // namespace lakelet
