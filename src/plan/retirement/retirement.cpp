// Watermarks start at the scans and go up the plan. An operator retires the entries that are below a watermark of its
// own output, which holds whichever of its inputs changes.
#include "plan/retirement/retirement.h"

#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

using duckdb::Value;
using TiedWatermarks = std::map<InputField, Value>;

/// One pass over the plan, under given watermarks for the inputs.
class Pass {
 public:
  /// The watermarks for other inputs that might let a join retire both its sides, by its first index.
  using Proposals = std::map<std::size_t, TiedWatermarks>;

  Pass(const Calendar& calendar, const Plan& plan, InputField bounded, Nanoseconds earliest, TiedWatermarks tied)
      : calendar_(calendar), plan_(plan), bounded_(bounded), earliest_(earliest), result_{{}, std::move(tied)} {
    visit(plan.root);
  }

  const Retirement& result() const { return result_; }
  const Proposals& proposals() const { return proposals_; }
  bool retires_both_sides(std::size_t join) const {
    return result_.indexes.contains(join) && result_.indexes.contains(join + 1);
  }

 private:
  /// `above` has what the filters right above the node require.
  Watermarks visit(const Node& node, std::vector<OrderConstraint> above = {}) {
    const auto input = [&] { return visit(node.inputs[0]); };
    const auto grouped = [&](std::size_t key, std::size_t passed, std::size_t state, MergeRule rule, bool exact) {
      Watermarks watermarks = input();
      watermarks.widen_to_groups(key, std::max(key, passed));
      for (std::size_t i = 0; i < index_count(node.operation, 1) - tree_count(node.operation); ++i)
        retire(state + i, watermarks, 0, key, exact, rule);
      return watermarks;
    };
    Watermarks watermarks = std::visit(
        Overloaded{
            [&](const ScanNode& scan) { return of_scan(node, scan); },
            [&](const SharedNode& use) {
              if (!shared_.contains(use.shared)) shared_.emplace(use.shared, visit(plan_.shared[use.shared]));
              Watermarks shared = shared_.at(use.shared);
              shared.pick(use.columns);
              return shared;
            },
            [&](const FilterNode& filter) {
              std::ranges::copy(order_constraints_in(*filter.predicate, calendar_.is_utc), std::back_inserter(above));
              return visit(node.inputs[0], above);
            },
            [&](const ProjectNode& project) {
              Watermarks projected = input();
              projected.project(project.expressions);
              return projected;
            },
            [&](const UnionNode&) {
              Watermarks united = input();
              for (const Node& other : std::span(node.inputs).subspan(1)) united.unite(visit(other));
              return united;
            },
            [&](const RepeatNode&) { return first_columns(input(), node.types.size()); },
            [&](const RowwiseNode& rowwise) {
              return node.inputs.size() == 1 ? first_columns(input(), rowwise.passed) : of_other(node);
            },
            [&](const JoinNode& join) {
              // Whether a row is padded depends on all the rows under its key, whatever is filtered out later.
              const bool is_inner = !join.keeps_left && !join.keeps_right && !join.single;
              return of_join(node, join.key, join.state, is_inner ? &above : nullptr);
            },
            [&](const RangeJoinNode& join) {
              return of_join(node, join.key, join.state, join.kind != RangeKind::disjoint ? &above : nullptr);
            },
            [&](const AggregateNode& aggregate) {
              return grouped(aggregate.groups, 0, aggregate.state, MergeRule::latest, aggregate.identical);
            },
            [&](const TopNode& top) {
              return grouped(top.groups, node.inputs[0].types.size(), top.state, MergeRule::sum, false);
            },
            [&](const WindowNode& window) {
              return grouped(window.groups, node.inputs[0].types.size(), window.state, MergeRule::sum, false);
            },
            [&](const QuantileNode& quantiles) {
              return grouped(quantiles.groups, 0, quantiles.state, MergeRule::sum, false);
            },
            [&](const NeighboursNode& window) {
              return grouped(window.groups, node.inputs[0].types.size(), window.state, MergeRule::sum, false);
            },
            [&](const RegroupNode& regroup) {
              if (regroup.groups == 0) return of_other(node);
              return grouped(regroup.groups, regroup.passed, regroup.state, MergeRule::sum, false);
            },
            [&](const auto&) { return of_other(node); },
        },
        node.operation);
    watermarks.extend(node.types);
    return watermarks;
  }

  static Watermarks first_columns(Watermarks watermarks, std::size_t count) {
    std::vector<std::size_t> positions;
    while (positions.size() < count) positions.push_back(positions.size());
    watermarks.pick(positions);
    return watermarks;
  }

  Watermarks of_other(const Node& node) {
    Watermarks watermarks(calendar_);
    watermarks.is_constant = !std::holds_alternative<ClockNode>(node.operation);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      // A recursion's step is fed from its own results, which have no watermarks.
      if (i == 1 && std::holds_alternative<RecursionNode>(node.operation)) continue;
      watermarks.is_constant = visit(node.inputs[i]).is_constant && watermarks.is_constant;
    }
    return watermarks;
  }

  Watermarks of_scan(const Node& node, const ScanNode& scan) const {
    Watermarks watermarks(calendar_);
    for (std::size_t i = 0; i < scan.fields.size(); ++i) {
      const InputField field{scan.input, scan.fields[i]};
      Watermarks::Quantity column{node.types[i]};
      if (field == bounded_) {
        column.watermark = time_from(earliest_, column.type);
      } else if (const auto tied = result_.tied_watermarks.find(field); tied != result_.tied_watermarks.end()) {
        column.watermark = tied->second;
      } else if (scan.input != bounded_.input) {
        // Only other inputs can be tied: a row of the bounded one that is on time is never refused.
        column.origins.emplace(field, column.type);
      }
      watermarks.add_column(std::move(column));
    }
    return watermarks;
  }

  /// Without `conditions`, only whole keys are retired.
  Watermarks of_join(const Node& node, const std::vector<KeyMatch>& key, std::size_t state,
                     const std::vector<OrderConstraint>* conditions) {
    Watermarks watermarks = visit(node.inputs[0]);
    std::map<InputField, Watermarks::Quantity> reached;
    watermarks.join(visit(node.inputs[1]), key.size(), conditions ? *conditions : std::vector<OrderConstraint>(),
                    reached);
    const bool exact = std::ranges::count(key, KeyMatch::identical) != 0;
    for (std::size_t side = 0; side < 2; ++side) {
      const std::size_t first = side * node.inputs[0].types.size();
      retire(state + side, watermarks, first, key.size(), exact, MergeRule::sum);
      if (conditions) retire(state + side, watermarks, first, node.inputs[side].types.size(), true, MergeRule::sum);
    }
    for (const auto& [field, partner] : reached) {
      if (const Watermark watermark = watermark_to_tie(partner)) proposals_[state].emplace(field, *watermark);
    }
    return watermarks;
  }

  /// A watermark for a join's other input that lets in all that is on time, and all that an on-time row pairs with.
  Watermark watermark_to_tie(const Watermarks::Quantity& partner) const {
    const Watermark& watermark = partner.watermark;
    if (watermark && watermark->IsNull()) return std::nullopt;
    if (!is_time(partner.type))
      return partner.type.IsIntegral() || partner.type == LogicalType::VARCHAR ? watermark : Watermark();
    const std::optional<Nanoseconds> time =
        watermark && is_time(watermark->type()) ? nanoseconds_of(*watermark) : std::nullopt;
    return time_from(std::min(time.value_or(earliest_), earliest_), partner.type);
  }

  static Value time_from(Nanoseconds time, const LogicalType& type) {
    std::optional<Value> value = first_time_from(time, type);
    if (!value) throw WatermarkOutOfRange();
    return std::move(*value);
  }

  /// Retires by the narrowest bucket among `count` columns from `first` on. `exact` says that they keep every bit.
  void retire(std::size_t index, const Watermarks& watermarks, std::size_t first, std::size_t count, bool exact,
              MergeRule rule) {
    for (std::size_t i = 0; i < count && !watermarks.is_constant; ++i) {
      const Watermarks::Quantity& column = watermarks.column(first + i);
      if (!column.watermark || column.watermark->IsNull() || (exact && !has_one_equality(column.type))) continue;
      const auto chosen = result_.indexes.find(index);
      if (chosen != result_.indexes.end() && watermarks.column(first + chosen->second.column).width <= column.width)
        continue;
      result_.indexes.insert_or_assign(index, RetiredEntries{i, *column.watermark, rule});
    }
  }

  const Calendar& calendar_;
  const Plan& plan_;
  InputField bounded_;
  Nanoseconds earliest_;
  Retirement result_;
  std::map<std::size_t, Watermarks> shared_;
  Proposals proposals_;
};

}  // namespace

std::optional<Retirement> plan_retirement(const Calendar& calendar, const Plan& plan, InputField bounded,
                                          Nanoseconds earliest) try {
  auto best = std::make_unique<Pass>(calendar, plan, bounded, earliest, TiedWatermarks());
  // Another input is tied only where that stops a join's state from growing. One tie can make way for the next.
  for (auto next = best->proposals().begin(); next != best->proposals().end();) {
    auto [join, tied] = *next++;
    if (best->retires_both_sides(join)) continue;
    tied.insert(best->result().tied_watermarks.begin(), best->result().tied_watermarks.end());
    auto trial = std::make_unique<Pass>(calendar, plan, bounded, earliest, std::move(tied));
    if (!trial->retires_both_sides(join)) continue;
    best = std::move(trial);
    next = best->proposals().begin();
  }
  return best->result();
} catch (const WatermarkOutOfRange&) {
  return std::nullopt;
}

}  // namespace lakelet
