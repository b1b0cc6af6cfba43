#include "plan/sharding/sharding.h"

#include "plan/explanation.h"

namespace lakelet {
namespace {

using enum Placement;
using Keys = std::vector<KeyPlaces>;

bool is_partitioned(const Node& node) { return node.placement == partitioned; }

[[noreturn]] void refuse(const Node& node, const char* reason) {
  throw NotShardable(fmt::format("the operator \"{}\" {}", describe_operator(node), reason));
}

/// Makes partitioned rows a further input of the aggregate, as their subtotals.
void add_subtotals(Node& aggregate, Node rows) {
  put_above(rows, SubtotalNode{std::get<AggregateNode>(aggregate.operation)}, partitioned);
  rows.types = {LogicalType::BLOB, LogicalType::BLOB};
  gather(rows);
  aggregate.inputs.push_back(std::move(rows));
  aggregate.placement = combined;
}

/// A min or a max is a combined branch of a union, beside the plain rows. Those need not be gathered one by one.
void subtotal_gathered_branches(Node& aggregate) {
  if (!std::holds_alternative<UnionNode>(aggregate.inputs[0].operation)) return;
  for (Node& branch : std::exchange(aggregate.inputs[0].inputs, {})) {
    if (std::holds_alternative<ExchangeNode>(branch.operation)) {
      add_subtotals(aggregate, std::move(branch.inputs[0]));
    } else {
      aggregate.inputs[0].inputs.push_back(std::move(branch));
    }
  }
}

/// A join's input may have its key twice: as the join compares it, and as it was.
KeyPlaces with_copies(const Node& node, const Positions& key) {
  const auto* project = std::get_if<ProjectNode>(&node.operation);
  const std::optional<Positions> columns = project != nullptr ? passed_columns(*project, key) : std::nullopt;
  return columns ? KeyPlaces(*columns).after(*project) : KeyPlaces(key);
}

/// Sets each node's placement, from the leaves up, and gives where a partitioned one has the key.
class Placer {
 public:
  Placer(Plan& plan, const ShardKey& key) : plan_(plan), key_(key), nowhere_(key.begin()->second.size()) {}

  KeyPlaces place(Node& node) {
    if (const auto* scan = std::get_if<ScanNode>(&node.operation)) return place_scan(node, *scan);
    if (const auto* shared = std::get_if<SharedNode>(&node.operation)) return place_shared(node, *shared);
    Keys keys;
    for (Node& input : node.inputs) {
      keys.push_back(place(input));
      node.placement = std::max(node.placement, input.placement);
    }
    if (std::ranges::any_of(node.inputs, is_partitioned)) {
      return std::visit([&](const auto& operation) { return rule(node, operation, keys); }, node.operation);
    }
    if (std::holds_alternative<AggregateNode>(node.operation)) subtotal_gathered_branches(node);
    return nowhere_;
  }

 private:
  KeyPlaces place_scan(Node& node, const ScanNode& scan) const {
    KeyPlaces places = nowhere_;
    const auto fields = key_.find(scan.input);
    if (fields == key_.end()) return places;
    node.placement = partitioned;
    for (std::size_t column = 0; column < fields->second.size(); ++column) {
      for (std::size_t position = 0; position < scan.fields.size(); ++position) {
        if (scan.fields[position] == fields->second[column].id) places.add(column, position);
      }
    }
    return places;
  }

  KeyPlaces place_shared(Node& node, const SharedNode& use) {
    Node& definition = plan_.shared[use.shared];
    if (!shared_.contains(use.shared)) shared_.emplace(use.shared, place(definition));
    node.placement = definition.placement;
    return shared_.at(use.shared).among(use.columns);
  }

  // Each of these is for a node with a partitioned input.

  static KeyPlaces rule(Node& /*node*/, const FilterNode& /*filter*/, const Keys& keys) { return keys[0]; }
  static KeyPlaces rule(Node& /*node*/, const ProjectNode& project, const Keys& keys) { return keys[0].after(project); }
  static KeyPlaces rule(Node& node, const RepeatNode& /*repeat*/, const Keys& keys) {
    return keys[0].before(node.types.size());
  }
  static KeyPlaces rule(Node& /*node*/, const RowwiseNode& rowwise, const Keys& keys) {
    return keys[0].before(rowwise.passed);
  }

  KeyPlaces rule(Node& node, const UnionNode& /*all*/, const Keys& keys) const {
    std::optional<KeyPlaces> common;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (!is_partitioned(node.inputs[i])) continue;
      common = common.value_or(keys[i]) & keys[i];
      if (node.placement == combined) gather(node.inputs[i]);
    }
    if (node.placement == combined) return nowhere_;
    const std::optional<Positions> key = common->within(SIZE_MAX);
    bool has_whole_branch = false;
    for (Node& branch : node.inputs) {
      if (is_partitioned(branch)) continue;
      has_whole_branch = true;
      // Its rows must count once. Without a key, any shard will do.
      key ? partition(branch, *key) : put_above(branch, OwnRowsNode{}, partitioned);
    }
    if (!has_whole_branch) return *common;
    return key ? KeyPlaces(*key) : nowhere_;
  }

  KeyPlaces rule(Node& node, const JoinNode& join, const Keys& keys) const {
    return pair(node, keys, join.key.size(), {join.keeps_left, join.keeps_right});
  }
  KeyPlaces rule(Node& node, const RangeJoinNode& join, const Keys& keys) const {
    return pair(node, keys, join.key.size(), {});
  }
  KeyPlaces rule(Node& node, const NearestNode& nearest, const Keys& keys) const {
    return pair(node, keys, nearest.key.size(), {true, false});
  }
  KeyPlaces rule(Node& node, const ThresholdNode& threshold, const Keys& keys) const {
    return pair(node, keys, threshold.key.size(), {}).before(node.types.size());
  }

  /// `keeps` says, for each side, whether its rows without a partner come out.
  KeyPlaces pair(Node& node, Keys keys, std::size_t key_size, std::array<bool, 2> keeps) const {
    if (node.placement == combined) refuse(node, "pairs partitioned rows with a result that spans all shards");
    const std::size_t own = is_partitioned(node.inputs[0]) ? 0 : 1;
    const std::size_t other = 1 - own;
    if (is_partitioned(node.inputs[other])) {
      if (!(keys[0] & keys[1]).within(key_size)) refuse(node, "pairs two partitioned inputs, but not by the key");
    } else if (const std::optional<Positions> key = keys[own].within(key_size)) {
      keys[other] = with_copies(node.inputs[other], *key);
      partition(node.inputs[other], *key);
    } else if (keeps.at(other)) {
      refuse(node, "must know whether a row has a partner in any shard");
    }
    // A padded row has NULLs for the other side. In any other, both sides have the join's key.
    const KeyPlaces equated = keeps[0] || keeps[1] ? nowhere_ : (keys[0] | keys[1]).before(key_size);
    return (keeps[1] ? nowhere_ : keys[0] | equated) |
           (keeps[0] ? nowhere_ : keys[1] | equated).shifted(node.inputs[0].types.size());
  }

  KeyPlaces rule(Node& node, const AggregateNode& aggregate, const Keys& keys) const {
    if (keys[0].within(aggregate.groups)) return keys[0].before(aggregate.groups);
    Node no_rows{ConstantNode{false}, node.inputs[0].types};
    add_subtotals(node, std::exchange(node.inputs[0], std::move(no_rows)));
    return nowhere_;
  }

  KeyPlaces rule(Node& node, const TopNode& top, const Keys& keys) const {
    if (keys[0].within(top.groups)) return keys[0];
    if (top.limit >= INT64_MAX) refuse(node, "has an OFFSET without a LIMIT, and so needs all rows in one place");
    // The first rows of all are among the first of each shard. That runs in other tasks, so it can use the same index.
    Node& candidates = node.inputs[0];
    put_above(
        candidates,
        TopNode{.groups = top.groups, .limit = top.offset + top.limit, .ranking = top.ranking, .state = top.state},
        partitioned);
    candidates.detail = node.detail;
    gather(candidates);
    node.placement = combined;
    return nowhere_;
  }

  static KeyPlaces rule(Node& node, const RegroupNode& regroup, const Keys& keys) {
    if (keys.size() != 1 || !keys[0].within(regroup.groups)) {
      refuse(node, "needs a whole group or window partition at once, and those do not include the key");
    }
    return keys[0].before(std::max(regroup.groups, regroup.passed));
  }

  static KeyPlaces rule(Node& node, const QuantileNode& quantiles, const Keys& keys) {
    if (!keys[0].within(quantiles.groups))
      refuse(node, "needs a whole group at once, and those do not include the key");
    return keys[0].before(quantiles.groups);
  }

  static KeyPlaces rule(Node& node, const WindowNode& window, const Keys& keys) {
    return within_partitions(node, window.groups, keys[0]);
  }
  static KeyPlaces rule(Node& node, const NeighboursNode& window, const Keys& keys) {
    return within_partitions(node, window.groups, keys[0]);
  }
  static KeyPlaces within_partitions(const Node& window, std::size_t groups, const KeyPlaces& key) {
    if (!key.within(groups)) refuse(window, "has a PARTITION BY that does not include the key");
    return key;
  }

  template <class Other>
  static KeyPlaces rule(Node& node, const Other& /*operation*/, const Keys& /*keys*/) {
    refuse(node, "needs all its rows in one place");
  }

  Plan& plan_;
  const ShardKey& key_;
  KeyPlaces nowhere_;
  std::map<std::size_t, KeyPlaces> shared_;
};

}  // namespace

void shard_plan(Plan& plan, const ShardKey& key) {
  const KeyPlaces places = Placer(plan, key).place(plan.root);
  if (is_partitioned(plan.root)) {
    // Without the key, two shards could have equal rows, and both delete the same copy from the view.
    plan.output_key = places.within(SIZE_MAX).value_or(Positions());
    if (plan.output_key.empty()) gather(plan.root);
  }
  finish_exchanges(plan, key);
}

}  // namespace lakelet
