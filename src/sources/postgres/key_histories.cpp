#include "sources/postgres/key_histories.h"

#include "sources/postgres/spooled_row.h"

namespace lakelet {
namespace {

/// Gives `row` the values that it lacks from the earlier state of the same row, if that is known.
Bytes completed_from(ByteView earlier, ByteView row) {
  if (earlier.empty() || !has_unchanged_value(row)) return Bytes(row);
  ByteBuffer whole;
  while (!row.empty()) {
    const postgres::LoggedValue old = unspool_value(earlier);
    const postgres::LoggedValue value = unspool_value(row);
    spool_value(value.kind == postgres::LoggedValue::Kind::unchanged ? old : value, whole);
  }
  return Bytes(whole.view());
}

}  // namespace

void KeyHistories::add(ByteView home, std::uint64_t strand, Action action, ByteView row) {
  key_.assign(home);
  key_.append_big_endian(++count_);
  value_.clear();
  value_.append_fixed(action);
  value_.append_varint(strand);
  value_.append(row);
  events_.add({key_.view(), value_.view(), 1});
}

KeyHistories::Place KeyHistories::take_place(ByteView key) {
  Place place{Bytes(key)};
  if (auto moved = moved_.extract(place.home)) return std::move(moved.mapped());
  return place;
}

void KeyHistories::insert(ByteView key, ByteView row) { add(key, 0, Action::insert, row); }

void KeyHistories::erase(ByteView key) {
  const Place place = take_place(key);
  add(place.home, place.strand, Action::erase, {});
}

void KeyHistories::update(ByteView old_key, ByteView new_key, ByteView row) {
  if (old_key != new_key && !has_unchanged_value(row)) {
    erase(old_key);
    return insert(new_key, row);
  }
  Place place = take_place(old_key);
  if (place.strand == 0 && old_key != new_key) {
    constexpr std::size_t overhead_bytes = 128;
    moved_bytes_ += old_key.size() + new_key.size() + overhead_bytes;
    place.strand = count_ + 1;
    add(place.home, place.strand, Action::leave, row);
  } else {
    add(place.home, place.strand, Action::update, row);
  }
  if (place.strand != 0) moved_.insert_or_assign(Bytes(new_key), std::move(place));
}

void KeyHistories::drain(const std::function<void(ByteView)>& erase,
                         const std::function<void(ByteView, ByteView)>& put) {
  Bytes home;
  bool was_stored = false;
  // The rows of that home that are there so far, by their strands.
  std::map<std::uint64_t, Bytes> rows;
  const auto end_home = [&] {
    if (was_stored && !rows.contains(0)) erase(home);
    for (const auto& [strand, row] : rows) put(home, row);
    rows.clear();
  };
  events_.drain([&](const Entry& event) {
    const char* at = event.value.data();
    const auto action = read_fixed<Action>(at);
    const std::uint64_t strand = read_varint(at);
    const ByteView row(at, event.value.end());
    if (const ByteView key = event.key.substr(0, event.key.size() - sizeof count_); key != home) {
      end_home();
      home = key;
      was_stored = action != Action::insert;
    }
    const auto earlier = rows.extract(action == Action::leave ? 0 : strand);
    if (action != Action::erase) rows.emplace(strand, completed_from(earlier ? earlier.mapped() : ByteView(), row));
  });
  end_home();
}

}  // namespace lakelet
