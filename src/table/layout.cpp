#include "table/layout.h"

#include <utility>

#include "lakelet/error.h"

namespace lakelet {
namespace {

constexpr unsigned most_cluster_bits = 63;

FieldIds distinct_fields(const std::string& table_name, const Schema& schema, const std::vector<std::string>& names,
                         const char* option) {
  FieldIds ids;
  for (const std::string& name : names) {
    const Field& field = schema.named(name, table_name);
    if (contains(ids, field.id)) {
      throw InvalidInputError(fmt::format("{} of {} names {} twice", option, table_name, name), "list it once");
    }
    if (field.type.IsNested()) {
      throw InvalidInputError(
          fmt::format("{} of {} names {}, which is a {}", option, table_name, name, field.type.ToString()),
          "use a column of single values");
    }
    ids.push_back(field.id);
  }
  return ids;
}

}  // namespace

Layout make_layout(const std::string& table_name, const Schema& schema, const TableOptions& options) {
  Layout layout{distinct_fields(table_name, schema, options.partition_by, "partition_by"),
                distinct_fields(table_name, schema, options.cluster_by, "cluster_by"), options.interleave};
  const std::size_t columns = layout.cluster_by.empty() ? schema.pk.size() : layout.cluster_by.size();
  const bool has_curve = layout.interleave && columns > 1;
  if (has_curve && columns > most_cluster_bits) {
    throw InvalidInputError(fmt::format("{} would be clustered along a curve of {} columns", table_name, columns),
                            fmt::format("give cluster_by up to {}, or set interleave to false", most_cluster_bits));
  }
  if (!options.cluster_bits) return layout;
  if (!has_curve) {
    throw InvalidInputError(fmt::format("cluster_bits is set, but {} is not clustered along a curve", table_name),
                            "leave it out, or give cluster_by two or more columns and keep interleave on");
  }
  if (std::cmp_less(*options.cluster_bits, columns) || std::cmp_greater(*options.cluster_bits, most_cluster_bits)) {
    throw InvalidInputError(fmt::format("cluster_bits of {} is {}", table_name, *options.cluster_bits),
                            fmt::format("give {} to {} for {} columns", columns, most_cluster_bits, columns));
  }
  layout.cluster_bits = static_cast<unsigned>(*options.cluster_bits);
  return layout;
}

}  // namespace lakelet
