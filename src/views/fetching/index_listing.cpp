#include "views/fetching/index_listing.h"

#include "lakelet/report.h"

namespace lakelet {
namespace {

/// The side's table, unless that or one of the side's columns has been dropped since the view's last refresh.
const Relation* fetched_table(const Snapshot& snapshot, const View& view, const FetchedSide& side) {
  const Relation* input = snapshot.find_by_id(view.definition->inputs[side.input].table_id);
  const auto is_there = [&](FieldId id) { return input->table->schema->find(id) != nullptr; };
  return input != nullptr && std::ranges::all_of(side.key, is_there) ? input : nullptr;
}

/// What is stored of one index, and who reads it.
struct IndexUse {
  std::vector<std::string> views;
  std::uint64_t size_bytes = 0;
  /// Views that lag share only some of their runs, so each segment is counted once.
  std::set<std::pair<std::string, std::uint64_t>> segments;

  void add_runs(const Index& index) {
    for (const RunPtr& run : index) {
      for (const Segment& segment : run->segments) {
        if (segments.emplace(segment.extent.key, segment.extent.offset).second) size_bytes += segment.extent.size_bytes;
      }
    }
  }
};

std::string describe_side(const IndexListing& listing, const Relation& view, const Relation& input,
                          const FetchedSide& side) {
  if (!side.has_index()) return fmt::format("of {} by its key", input.name);
  IndexOverview index =
      *std::ranges::find(listing.at(input.name), names_of(*input.table->schema, side.key), &IndexOverview::columns);
  std::erase(index.views, view.name);
  std::string what = index.is_declared ? "its UNIQUE constraint" : "an index";
  if (!index.name.empty()) what = "the index " + index.name;
  // The size of an index that views keep is shown as that of the join's state.
  const std::string size = index.is_declared ? fmt::format(" ({})", format_size(index.size_bytes)) : "";
  return fmt::format("of {} by {} on {}{}{}{}", input.name, what, fmt::join(index.columns, ", "), size,
                     index.views.empty() ? "" : ", shared with ", fmt::join(index.views, ", "));
}

}  // namespace

IndexListing list_indexes(const Snapshot& snapshot) {
  std::map<const Relation*, std::map<FieldIds, IndexUse>> uses;
  for (const auto& [name, relation] : snapshot.relations) {
    for (const auto& [key, index] : relation.table->indexes) uses[&relation][key].add_runs(index);
    if (!relation.view) continue;
    for (const FetchedSide& side : relation.view->fetched) {
      const Relation* table = side.has_index() ? fetched_table(snapshot, *relation.view, side) : nullptr;
      if (table == nullptr) continue;
      IndexUse& use = uses[table][side.key];
      use.add_runs(relation.view->state[side.state]);
      if (relation.check() == nullptr && (use.views.empty() || use.views.back() != name)) use.views.push_back(name);
    }
  }
  IndexListing listing;
  for (const auto& [name, relation] : snapshot.relations) {
    const Schema& schema = *relation.table->schema;
    std::map<FieldIds, IndexUse>& used = uses[&relation];
    for (const IndexDefinition& index : schema.indexes) {
      const IndexUse& use = used[index.fields];
      listing[name].push_back(
          {index.name, names_of(schema, index.fields), index.is_unique, true, use.size_bytes, use.views});
    }
    for (const auto& [key, use] : used) {
      if (std::ranges::count(schema.indexes, key, &IndexDefinition::fields) == 0)
        listing[name].push_back({"", names_of(schema, key), false, false, use.size_bytes, use.views});
    }
  }
  return listing;
}

std::string describe_fetching(const Snapshot& snapshot, const IndexListing& listing, const Relation& view,
                              const Node& node) {
  const auto* join = std::get_if<JoinNode>(&node.operation);
  if (join == nullptr) return "";
  std::vector<std::string> sides;
  for (const std::size_t state : {join->state, join->state + 1}) {
    const auto side = std::ranges::find(view.view->fetched, state, &FetchedSide::state);
    const Relation* input = side != view.view->fetched.end() ? fetched_table(snapshot, *view.view, *side) : nullptr;
    if (input != nullptr) sides.push_back(describe_side(listing, view, *input, *side));
  }
  return sides.empty() ? "" : fmt::format("fetches rows {}", fmt::join(sides, ", and "));
}

}  // namespace lakelet
