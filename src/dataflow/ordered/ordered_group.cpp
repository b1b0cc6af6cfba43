#include "dataflow/ordered/ordered_group.h"

#include "base/errors.h"

namespace lakelet {

std::size_t OrderedGroup::LoadedNode::child_at(Weight position) const {
  if (end() - first == std::ssize(children)) return static_cast<std::size_t>(position - first);
  return static_cast<std::size_t>(std::ranges::upper_bound(children, position, {}, &Child::end) - children.begin());
}

std::size_t OrderedGroup::LoadedNode::child_for(ByteView row) const {
  const auto is_passed = [&](const Child& child) {
    const ByteView own = key(static_cast<std::size_t>(&child - children.data()));
    return level == 1 ? compare_bytes(own, row) < 0 : !is_before(row, own);
  };
  return static_cast<std::size_t>(std::ranges::partition_point(children, is_passed) - children.begin());
}

bool OrderedGroup::LoadedNode::passes(std::size_t i, const Search& search) const {
  return search.test(level == 1 ? value_in(key(i), search.column) : Summary::rank_in(summary(i), search.slot));
}

void OrderedGroup::open(ByteView group) {
  root_.level = reader_.open(group) + 1;
  root_.bytes.clear();
  root_.children.clear();
  load(root_, {});
  forget_nodes();
}

void OrderedGroup::forget_nodes() {
  for (std::unique_ptr<LoadedNode>& child : root_.loaded) child.reset();
  recent_ = {};
  held_bytes_ = 0;
}

void OrderedGroup::load(LoadedNode& node, ByteView bound) {
  const auto add = [&node](ByteView key, ByteView summary, Weight rows) {
    invariant(rows > 0, "a group loses only rows that it had");
    const std::size_t start = node.bytes.size();
    node.bytes.append(key);
    node.bytes.append(summary);
    node.children.push_back({start, start + key.size(), node.bytes.size(), add_weights(node.end(), rows)});
  };
  if (node.level == 1) {
    reader_.read_rows(node.start, bound, [&](ByteView row, Weight copies) { add(row, {}, copies); });
  } else {
    reader_.read_nodes(node.level - 1, node.start, bound, [&](ByteView key, std::uint64_t /*load*/, ByteView summary) {
      add(key, summary, Summary::rows_in(summary));
    });
    node.loaded.resize(node.children.size());
  }
  held_bytes_ += sizeof(LoadedNode) + node.bytes.size() + node.children.size() * sizeof(LoadedNode::Child);
}

OrderedGroup::LoadedNode& OrderedGroup::child_of(LoadedNode& node, std::size_t i) {
  std::unique_ptr<LoadedNode>& child = node.loaded[i];
  if (!child) {
    child =
        std::make_unique<LoadedNode>(node.level - 1, node.first_of(i), Bytes(i == 0 ? node.start : node.key(i - 1)));
    load(*child, node.key(i));
  }
  return *child;
}

OrderedGroup::LoadedNode& OrderedGroup::leaf_at(Weight position) {
  for (LoadedNode* leaf : recent_) {
    if (leaf != nullptr && position >= leaf->first && position < leaf->end()) return *leaf;
  }
  LoadedNode* node = &root_;
  while (true) {
    invariant(position >= node->first && position < node->end(), "a tree counts its group's rows");
    if (node->level == 1) return remember(*node);
    node = &child_of(*node, node->child_at(position));
  }
}

ByteView OrderedGroup::row_at(Weight position) {
  const LoadedNode& leaf = leaf_at(position);
  return leaf.key(leaf.child_at(position));
}

Weight OrderedGroup::position_of(ByteView row) {
  for (const LoadedNode* leaf : recent_) {
    if (leaf != nullptr && compare_bytes(leaf->start, row) <= 0 &&
        compare_bytes(row, leaf->key(leaf->children.size() - 1)) <= 0) {
      return leaf->first_of(leaf->child_for(row));
    }
  }
  for (LoadedNode* node = &root_;;) {
    const std::size_t i = node->child_for(row);
    if (i == node->children.size()) return node->end();
    if (node->level == 1) return remember(*node).first_of(i);
    node = &child_of(*node, i);
  }
}

Weight OrderedGroup::position_after(ByteView prefix) {
  const Bytes next = key_after(prefix);
  return next.empty() ? size() : position_of(next);
}

void OrderedGroup::summarize(Weight first, Weight end, Summary& summary) {
  if (end - first == 1) return summary.add_row(row_at(first), 1);
  if (first < end) summarize(root_, first, end, summary);
}

void OrderedGroup::summarize(LoadedNode& node, Weight first, Weight end, Summary& summary) {
  for (std::size_t i = node.child_at(first); i < node.children.size() && node.first_of(i) < end; ++i) {
    const Weight own_first = std::max(first, node.first_of(i));
    const Weight own_end = std::min(end, node.children[i].end);
    if (node.level == 1) {
      summary.add_row(node.key(i), own_end - own_first);
    } else if (own_first == node.first_of(i) && own_end == node.children[i].end && summary.takes_stored()) {
      summary.add_stored(node.summary(i));
    } else {
      summarize(child_of(node, i), own_first, own_end, summary);
    }
  }
}

Weight OrderedGroup::find_first(Weight first, Weight end, const Search& search) {
  return find(root_, first, end, search, false).value_or(end);
}

Weight OrderedGroup::find_last(Weight first, Weight end, const Search& search) {
  return find(root_, first, end, search, true).value_or(first);
}

std::optional<Weight> OrderedGroup::find(LoadedNode& node, Weight first, Weight end, const Search& search,
                                         bool backwards) {
  if (first >= end) return std::nullopt;
  const std::size_t lowest = node.child_at(first);
  const std::size_t highest = node.child_at(end - 1);
  for (std::size_t step = 0; step <= highest - lowest; ++step) {
    const std::size_t i = backwards ? highest - step : lowest + step;
    if (!node.passes(i, search)) continue;
    const Weight own_first = std::max(first, node.first_of(i));
    const Weight own_end = std::min(end, node.children[i].end);
    if (node.level == 1) return backwards ? own_end : own_first;
    if (const auto found = find(child_of(node, i), own_first, own_end, search, backwards)) return found;
  }
  return std::nullopt;
}

void OrderedGroup::for_each(const Search& search, const std::function<bool(ByteView row, Weight copies)>& visit) {
  for_each(root_, search, visit);
}

bool OrderedGroup::for_each(LoadedNode& node, const Search& search,
                            const std::function<bool(ByteView row, Weight copies)>& visit) {
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    if (!node.passes(i, search)) continue;
    if (node.level == 1) {
      if (!visit(node.key(i), node.children[i].end - node.first_of(i))) return false;
      continue;
    }
    const bool goes_on = for_each(child_of(node, i), search, visit);
    node.loaded[i].reset();
    if (!goes_on) return false;
  }
  return true;
}

}  // namespace lakelet
