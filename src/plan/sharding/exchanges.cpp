#include "plan/sharding/exchanges.h"

#include "plan/translation/subplans.h"

namespace lakelet {
namespace {

bool are_below(const Positions& key, std::size_t end) { return std::ranges::max(key) < end; }

void mark_partitioned(Node& stateless) {
  stateless.placement = Placement::partitioned;
  for (Node& input : stateless.inputs) mark_partitioned(input);
}

bool partition_sides(Node& node, Positions key, std::size_t key_size, bool keeps_left, bool keeps_right) {
  const std::size_t width = node.inputs[0].types.size();
  const std::size_t side = are_below(key, width) ? 0 : 1;
  if (side == 1 && std::ranges::min(key) < width) return false;
  // A padded row has NULLs in place of the key.
  if (side == 0 ? keeps_right : keeps_left) return false;
  for (std::size_t& position : key) position -= side * width;
  partition(node.inputs[side], key);
  if (are_below(key, key_size)) partition(node.inputs[1 - side], key);
  return true;
}

bool partition_inputs(Node& node, const Positions& key) {
  const auto all_if = [&](bool passes) {
    if (!passes) return false;
    for (Node& input : node.inputs) partition(input, key);
    return true;
  };
  return std::visit(
      Overloaded{[&](const FilterNode&) { return all_if(true); }, [&](const UnionNode&) { return all_if(true); },
                 [&](const ProjectNode& project) {
                   const std::optional<Positions> below = passed_columns(project, key);
                   if (below) partition(node.inputs[0], *below);
                   return below.has_value();
                 },
                 [&](const JoinNode& join) {
                   return partition_sides(node, key, join.key.size(), join.keeps_left, join.keeps_right);
                 },
                 [&](const auto& other) {
                   if constexpr (requires { other.groups; }) {
                     return all_if(are_below(key, other.groups));
                   } else if constexpr (requires { other.kind; } || requires { other.comparison; }) {
                     return partition_sides(node, key, other.key.size(), false, false);
                   } else {
                     return false;
                   }
                 }},
      node.operation);
}

/// Makes the node pass on its input's key, and returns the key's positions, which may be new columns at the end.
Positions carry_key(Node& stateless, const ShardKey& key) {
  Positions positions;
  if (auto* scan = std::get_if<ScanNode>(&stateless.operation)) {
    for (const Field& field : key.at(scan->input)) {
      positions.push_back(static_cast<std::size_t>(std::ranges::find(scan->fields, field.id) - scan->fields.begin()));
      if (positions.back() != scan->fields.size()) continue;
      scan->fields.push_back(field.id);
      stateless.types.push_back(field.type);
    }
    return positions;
  }
  positions = carry_key(stateless.inputs[0], key);
  const Types& below = stateless.inputs[0].types;
  auto* project = std::get_if<ProjectNode>(&stateless.operation);
  if (project == nullptr) {
    stateless.types = below;
    return positions;
  }
  for (std::size_t& position : positions) {
    project->expressions.push_back(column_at(position, below[position]));
    stateless.types.push_back(below[position]);
    position = stateless.types.size() - 1;
  }
  return positions;
}

void route_inputs(Node& node, const ShardKey& key) {
  const auto* exchange = std::get_if<ExchangeNode>(&node.operation);
  if (exchange != nullptr && exchange->from == ShardStage::read) return;
  if (node.placement == Placement::partitioned && is_stateless(node)) {
    put_above(node, ExchangeNode{}, Placement::partitioned);
    node.operation = ExchangeNode{.from = ShardStage::read, .key = carry_key(node.inputs[0], key)};
    return;
  }
  for (Node& input : node.inputs) route_inputs(input, key);
}

template <class AnyNode, class Visit>
void for_each_exchange(AnyNode& node, Visit& visit) {
  if (std::holds_alternative<ExchangeNode>(node.operation)) visit(node);
  for (AnyNode& input : node.inputs) for_each_exchange(input, visit);
}

template <class AnyPlan, class Visit>
void for_each_exchange_of(AnyPlan& plan, Visit visit) {
  for_each_exchange(plan.root, visit);
  for (auto& shared : plan.shared) for_each_exchange(shared, visit);
}

/// Visits each node that the root reads, once and after its inputs.
template <class AnyPlan, class AnyNode, class Visit>
void visit_upwards(AnyPlan& plan, AnyNode& node, std::set<std::size_t>& visited, const Visit& visit) {
  const auto* shared = std::get_if<SharedNode>(&node.operation);
  if (shared != nullptr && visited.insert(shared->shared).second) {
    visit_upwards(plan, plan.shared[shared->shared], visited, visit);
  }
  for (AnyNode& input : node.inputs) visit_upwards(plan, input, visited, visit);
  visit(node);
}

void add_broadcasts(Plan& plan) {
  std::set<std::size_t> visited;
  visit_upwards(plan, plan.root, visited, [](Node& node) {
    // A row-by-row subplan with an input sees one row at a time, and so has no ties.
    const bool may_have_ties = std::holds_alternative<RegroupNode>(node.operation) ||
                               std::holds_alternative<NeighboursNode>(node.operation) ||
                               (std::holds_alternative<RowwiseNode>(node.operation) && node.inputs.empty());
    if (may_have_ties && node.placement == Placement::whole) {
      put_above(node, ExchangeNode{.from = ShardStage::read}, Placement::whole);
    }
  });
}

}  // namespace

void put_above(Node& node, Operation operation, Placement placement) {
  Node above{.operation = std::move(operation), .types = node.types, .placement = placement};
  above.inputs.push_back(std::move(node));
  node = std::move(above);
}

void partition(Node& node, const Positions& key) {
  if (is_stateless(node)) {
    mark_partitioned(node);
    put_above(node, ExchangeNode{.from = ShardStage::read, .key = key}, Placement::partitioned);
  } else if (partition_inputs(node, key)) {
    node.placement = Placement::partitioned;
  } else {
    put_above(node, OwnRowsNode{key}, Placement::partitioned);
  }
}

void gather(Node& node) {
  // What keeps no state can be done wherever the rows are read.
  const Node& rows = std::holds_alternative<SubtotalNode>(node.operation) ? node.inputs[0] : node;
  put_above(node, ExchangeNode{.from = is_stateless(rows) ? ShardStage::read : ShardStage::shard}, Placement::combined);
}

void finish_exchanges(Plan& plan, const ShardKey& key) {
  route_inputs(plan.root, key);
  for (Node& shared : plan.shared) route_inputs(shared, key);
  add_broadcasts(plan);
  for_each_exchange_of(plan, [number = std::size_t{0}](Node& node) mutable {
    std::get<ExchangeNode>(node.operation).exchange = number++;
  });
}

bool is_broadcast(const Node& node) {
  return std::holds_alternative<ExchangeNode>(node.operation) && node.placement == Placement::whole;
}

std::vector<const Node*> broadcasts_of(const Plan& plan) {
  std::vector<const Node*> broadcasts;
  std::set<std::size_t> visited;
  visit_upwards(plan, plan.root, visited, [&](const Node& node) {
    if (is_broadcast(node)) broadcasts.push_back(&node);
  });
  return broadcasts;
}

std::vector<const Node*> exchanges_of(const Plan& plan) {
  std::vector<const Node*> exchanges;
  for_each_exchange_of(plan, [&](const Node& node) { exchanges.push_back(&node); });
  return exchanges;
}

}  // namespace lakelet
