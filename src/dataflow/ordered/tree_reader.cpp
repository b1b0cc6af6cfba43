#include "dataflow/ordered/tree_reader.h"

namespace lakelet {
namespace {

/// A split leaves at least two children in each part, so no group can have the rows for a higher tree.
constexpr unsigned most_levels = 64;

/// A level has two codes. The second is for the node without a bound, which must come last.
char level_code(unsigned level, bool is_last) {
  return static_cast<char>(2 * (most_levels - level) + (is_last ? 1 : 0));
}

}  // namespace

Bytes node_key(unsigned level, ByteView bound) { return level_code(level, bound.empty()) + Bytes(bound); }

TreeReader::~TreeReader() {
  if (heights_) flow_.rows_read += heights_->entries_read();
  for (const std::deque<Place>& places : levels_) {
    for (const Place& place : places) flow_.rows_read += place.cursor.entries_read();
  }
}

unsigned TreeReader::open(ByteView group) {
  group_.assign(group);
  ++group_number_;
  if (nodes_.empty()) return 0;
  if (!heights_) heights_.emplace(flow_.workspace, nodes_, MergeRule::latest);
  heights_->scan_key(group);
  return heights_->valid() ? most_levels - static_cast<std::uint8_t>(heights_->entry().key[group.size()]) / 2 : 0;
}

TreeReader::Place& TreeReader::choose_place(unsigned level, ByteView from) {
  constexpr std::size_t most_places = 8;
  if (levels_.size() <= level) levels_.resize(level + 1);
  std::deque<Place>& places = levels_[level];
  // The best cursor is the nearest one behind. One that is still in an earlier group is behind all of this one.
  Place* best = nullptr;
  for (Place& place : places) {
    if (place.group_number == group_number_ && (place.reached.empty() || from < place.reached)) continue;
    if (best == nullptr || std::tie(place.group_number, place.reached) > std::tie(best->group_number, best->reached)) {
      best = &place;
    }
  }
  if (best != nullptr) return *best;
  if (places.size() < most_places) {
    return places.emplace_back(level == 0 ? IndexCursor(flow_.workspace, rows_, MergeRule::sum)
                                          : IndexCursor(flow_.workspace, nodes_, MergeRule::latest));
  }
  Place& oldest = *std::ranges::min_element(places, {}, &Place::last_use);
  oldest.group_number = 0;
  return oldest;
}

IndexCursor& TreeReader::seek(unsigned level, ByteView from, ByteView to) {
  Place& place = choose_place(level, from);
  key_.assign(group_.view());
  key_.append(from);
  if (place.group_number == group_number_) {
    place.cursor.advance_to(key_.view());
  } else if (from.empty()) {
    place.cursor.scan_key(group_.view());
  } else {
    place.cursor.scan(key_.view(), group_.view());
  }
  place.group_number = group_number_;
  place.reached = to;
  place.last_use = ++uses_;
  return place.cursor;
}

void TreeReader::read_rows(ByteView start, ByteView bound, const RowVisitor& visit) {
  for (IndexCursor& rows = seek(0, start, bound); rows.valid(); rows.next()) {
    const ByteView row = rows.entry().key.substr(group_.size());
    if (!is_before(row, bound)) return;
    visit(row, rows.entry().weight);
  }
}

void TreeReader::read_nodes(unsigned level, ByteView start, ByteView bound, const NodeVisitor& visit) {
  // A zero byte makes the least key above a node's own.
  const Bytes from = level_code(level, false) + Bytes(start) + '\0';
  const Bytes to = node_key(level, bound) + '\0';
  for (IndexCursor& nodes = seek(level, from, to); nodes.valid(); nodes.next()) {
    const ByteView key = nodes.entry().key.substr(group_.size());
    if (!is_before(key, to)) return;
    const ByteView value = nodes.entry().value;
    const char* summary = value.data();
    const std::uint64_t load = read_varint(summary);
    visit(key.substr(1), load, {summary, value.end()});
  }
}

}  // namespace lakelet
