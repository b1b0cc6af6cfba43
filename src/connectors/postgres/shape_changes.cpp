#include "connectors/postgres/shape_changes.h"

namespace lakelet::postgres {
namespace {

Json column_mark(const ServerColumn& column) { return Json::array({column.number, column.type, column.altered_by}); }

Json leaf_mark(const ServerLeaf& leaf) { return Json::array({leaf.attached_by, leaf.file}); }

std::string compare_columns(const Json& earlier, const TableShape& shape, ShapeChange& change) {
  const Json& known = earlier.at("columns");
  for (const auto& [name, mark] : known.items()) change.dropped_columns.insert(name);
  const int earlier_width = earlier.at("width");
  for (const ServerColumn& column : shape.columns) {
    if (change.dropped_columns.erase(column.name) != 0) {
      if (known.at(column.name) != column_mark(column)) return fmt::format("column {} was altered", column.name);
    } else if (column.number <= earlier_width) {
      return fmt::format("a column was renamed to {}", column.name);
    } else if (column.fills_old_rows || shape.is_partitioned ||
               earlier.at("leaves") != shape_marks(shape).at("leaves")) {
      // A volatile default rewrites the table, and each partition notes a constant one by itself.
      return fmt::format("column {} is new, and may have a value in the old rows", column.name);
    } else {
      change.new_columns.insert(column.name);
    }
  }
  if (change.new_columns.empty()) return "";
  // The log knows columns by their names, and a new one may have had that of one which is gone.
  const bool has_lost_one =
      !change.dropped_columns.empty() || std::cmp_not_equal(change.new_columns.size(), shape.width - earlier_width);
  if (has_lost_one) return "columns were both added and dropped";
  return "";
}

std::string compare_leaves(const Json& earlier, const TableShape& shape, ShapeChange& change) {
  // The log shows the TRUNCATE of a plain table, and a rewrite that changes a value also alters its column.
  if (!shape.is_partitioned) return "";
  const Json& known = earlier.at("leaves");
  for (const auto& [id, leaf] : shape.leaves) {
    const auto mark = known.find(std::to_string(id));
    if (mark != known.end()) {
      if (*mark != leaf_mark(leaf)) return "a partition was truncated, rewritten or attached again";
    } else if (leaf.is_empty) {
      change.new_leaves.insert(id);
    } else {
      return "it has a new partition with rows";
    }
  }
  return known.size() + change.new_leaves.size() == shape.leaves.size() ? "" : "a partition was detached or dropped";
}

}  // namespace

Json shape_marks(const TableShape& shape) {
  Json marks{{"width", shape.width}, {"key", shape.key_id}, {"types", shape.type_marks}, {"leaves", Json::object()}};
  for (const ServerColumn& column : shape.columns) marks["columns"][column.name] = column_mark(column);
  for (const auto& [id, leaf] : shape.leaves) marks["leaves"][std::to_string(id)] = leaf_mark(leaf);
  return marks;
}

ShapeChange compare_shapes(const Json& earlier_marks, const TableShape& shape) {
  if (earlier_marks.at("key") != shape.key_id) return {"its key changed"};
  ShapeChange change;
  change.reason_to_copy = compare_columns(earlier_marks, shape, change);
  if (change.reason_to_copy.empty()) change.reason_to_copy = compare_leaves(earlier_marks, shape, change);
  // Even a new label counts, since it may have been renamed after the log got rows with it.
  const std::set<std::string> earlier_types = earlier_marks.at("types");
  if (change.reason_to_copy.empty() && !std::ranges::includes(earlier_types, shape.type_marks))
    change.reason_to_copy = "an enum or a composite type of its columns has changed";
  return change;
}

}  // namespace lakelet::postgres
