#include "editing/keyed_change.h"

#include "base/errors.h"
#include "columnar/column_matcher.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

// In the sort, one of these tags follows the key. A weighted row follows its tag, so that equal ones add up.
constexpr char put_tag = 'p';
constexpr char erase_tag = 'e';
constexpr char weighted_tag = 'w';
constexpr char stored_tag = 's';

// The change's hash multiplies by these, so that a row and a key with the same bytes count differently.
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
      join_(workspace, table_, table_.schema->pk),
      inserted_(types_of(table_.schema->fields)) {
  invariant(table_.schema->key_kind == KeyKind::primary, "a change by key has a table with a key");
}

/// Calls `visit(number, key, row)`, which may add to the key.
template <class Visit>
void KeyedChange::for_each_row(DataChunk& rows, Visit visit) {
  workspace_.cancellation.check();
  KeyedRowEncoder encoder(rows, positions_of(table_.schema->pk, fields_), fields_.size());
  for (idx_t row = 0; row < rows.size(); ++row) {
    encoder.encode(row);
    visit(row, encoder.key, encoder.values.view());
  }
}

void KeyedChange::put(DataChunk& rows) {
  for_each_row(rows, [&](idx_t /*number*/, ByteBuffer& key, ByteView row) {
    key.append_byte(put_tag);
    join_.add({key.view(), row, 1});
  });
}

void KeyedChange::erase(DataChunk& keys) {
  const RowEncoder encoder(keys, keys.ColumnCount(), Equality::sql);
  ByteBuffer key;
  for (idx_t row = 0; row < keys.size(); ++row) {
    key.clear();
    encoder.encode(row, key);
    key.append_byte(erase_tag);
    join_.add({key.view(), {}, 1});
  }
}

void KeyedChange::erase_keys(RowSource& keys) {
  const Schema given{keys.fields()};
  const Fields wanted = table_.schema->key_fields();
  std::optional<ColumnMatcher> matcher;
  std::vector<idx_t> columns;
  while (DataChunk* rows = keys.next()) {
    workspace_.cancellation.check();
    // Data without rows need not have the columns.
    if (!matcher) {
      FieldIds found;
      for (const Field& field : wanted) found.push_back(key_column(given, field, writer_.target().name));
      columns = positions_of(found, given.fields);
      matcher.emplace(workspace_.context, given.select(found), wanted, writer_.target().name);
    }
    BorrowedChunk own(*rows, columns);
    erase(matcher->match(own));
  }
}

void KeyedChange::add(DataChunk& rows, const Weight* weights) {
  for_each_row(rows, [&](idx_t number, ByteBuffer& key, ByteView row) {
    key.append_byte(weighted_tag);
    key.append(row);
    join_.add({key.view(), {}, weights[number]});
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
      join_.add({key.view(), value.view(), 1});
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

void KeyedChange::add_to_hash(ByteView bytes, Checksum kind) { hash_ += checksum(bytes) * kind; }

void KeyedChange::add_to_group(const Entry& entry, ByteView suffix, Group& group) const {
  const char tag = suffix.front();
  if (tag == erase_tag) {
    group.is_erased = true;
  } else if (tag == stored_tag) {
    group.stored_id = row_id_of(entry.value);
    group.stored_fingerprint = without_row_id(entry.value);
  } else if (entry.weight > 0) {
    if (entry.weight > 1 || !group.wanted.empty()) refuse_duplicate(group.key);
    group.is_added = tag == weighted_tag;
    group.wanted = group.is_added ? suffix.substr(1) : entry.value;
  } else {
    if (entry.weight < -1 || !group.removed.empty()) {
      refuse_removal(suffix.substr(1), describe_key(*table_.schema, group.key) + " is removed more than once");
    }
    group.removed = suffix.substr(1);
  }
}

void KeyedChange::apply_group(Group& group) {
  check_key_has_values(writer_.target().name, *table_.schema, group.key);
  if (!erases_others_) join_.find(group.key, [&](RowId id) { group.stored_id = id; });
  if (!group.stored_id) {
    if (!group.removed.empty()) refuse_removal(group.removed, "it has no " + describe_key(*table_.schema, group.key));
    if (group.wanted.empty()) return;
    add_to_hash(group.wanted, written_row);
    inserted_.add(group.wanted, hidden_values_);
    if (inserted_.full()) writer_.insert(inserted_.decode());
    return;
  }
  if (group.is_added && group.removed.empty() && !group.is_erased) refuse_duplicate(group.key);
  if (group.wanted.empty()) {
    add_to_hash(group.key, erased_key);
    writer_.erase(&*group.stored_id, 1);
    if (group.removed.empty()) return;
  } else if (erases_others_ && group.stored_fingerprint == fingerprint_bytes(group.wanted)) {
    return;
  }
  ByteBuffer rows;
  rows.append_varint(group.removed.size());
  rows.append(group.removed);
  rows.append(group.wanted);
  join_.attach(*group.stored_id, rows.view());
  met_.add(*group.stored_id);
}

void KeyedChange::compare_with_stored() {
  const Fields& all = table_.schema->fields;
  RowBuffer patched(types_of(all));
  join_.fetch(met_, all, [&](DataChunk& stored) {
    const RowId* ids = row_ids_of(stored);
    SelectionVector differing(stored.size());
    for_each_row(stored, [&](idx_t number, ByteBuffer& key, ByteView row) {
      const ByteView value = join_.payload_of(ids[number]);
      const char* at = value.data();
      const std::size_t removed_bytes = read_varint(at);
      const ByteView removed(at, removed_bytes);
      const ByteView wanted = value.substr(static_cast<std::size_t>(at - value.data()) + removed_bytes);
      if (!removed.empty() && removed != row) {
        refuse_removal(removed, fmt::format("its row with {} is {}", describe_key(*table_.schema, key.view()),
                                            describe_row(row, types_of(fields_))));
      }
      if (wanted.empty() || wanted == row) return;
      add_to_hash(wanted, written_row);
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

void KeyedChange::patch_separately(const FieldIds& fields, ChangeWriter& patches) {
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
    picked.Slice(SelectionVector(numbers.data()), numbers.size());
    picked_old.Slice(SelectionVector(numbers.data()), numbers.size());
    (is_same ? *patches_ : writer_).replace_rows(picked, picked_old);
  }
}

Checksum KeyedChange::finish() {
  Group group;
  join_.drain([&](ByteView key, ByteView suffix, const Entry& entry) {
    if (key != group.key) {
      if (!group.key.empty()) apply_group(group);
      group = {Bytes(key)};
    }
    add_to_group(entry, suffix, group);
  });
  if (!group.key.empty()) apply_group(group);
  if (inserted_.size() != 0) writer_.insert(inserted_.decode());
  if (!met_.empty()) compare_with_stored();
  return writer_.inserted() + writer_.edited() == 0 ? 0 : hash_ | 1;
}

}  // namespace lakelet
