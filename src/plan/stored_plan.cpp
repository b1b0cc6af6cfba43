#include "plan/stored_plan.h"

#include <duckdb/common/serializer/binary_deserializer.hpp>
#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>

namespace lakelet {
namespace {

using Numbers = duckdb::vector<idx_t>;
using Operation = decltype(Node::operation);

/// Any operation, as the lists that DuckDB's serializer knows.
struct Flat {
  Numbers numbers;
  duckdb::vector<ExpressionPtr> expressions{};
};

Flat flatten(const Operation& operation) {
  Flat flat{{operation.index()}};
  Numbers& numbers = flat.numbers;
  std::visit(Overloaded{
                 [&](const ScanNode& scan) {
                   numbers.push_back(scan.input);
                   numbers.insert(numbers.end(), scan.fields.begin(), scan.fields.end());
                 },
                 [&](const ConstantNode& constant) { numbers.push_back(constant.has_row ? 1 : 0); },
                 [&](const FilterNode& filter) { flat.expressions.push_back(filter.predicate->Copy()); },
                 [&](const ProjectNode& project) {
                   for (const auto& expression : project.expressions) flat.expressions.push_back(expression->Copy());
                 },
                 [](const UnionNode&) {},
                 [&](const JoinNode& join) {
                   numbers.push_back(join.state);
                   numbers.insert(numbers.end(), join.nulls_match.begin(), join.nulls_match.end());
                 },
                 [&](const AggregateNode& aggregate) {
                   numbers.insert(numbers.end(), {aggregate.groups, aggregate.state});
                   for (const auto& [function, argument] : aggregate.calls) {
                     numbers.insert(numbers.end(), {static_cast<idx_t>(function), argument});
                   }
                 },
             },
             operation);
  return flat;
}

template <class Alternative>
bool is(const Flat& flat) {
  return flat.numbers[0] == Operation(Alternative{}).index();
}

Operation unflatten(Flat flat) {
  const Numbers& numbers = flat.numbers;
  if (is<ScanNode>(flat)) return ScanNode{numbers[1], {numbers.begin() + 2, numbers.end()}};
  if (is<ConstantNode>(flat)) return ConstantNode{numbers[1] != 0};
  if (is<FilterNode>(flat)) return FilterNode{std::move(flat.expressions[0])};
  if (is<ProjectNode>(flat)) return ProjectNode{std::move(flat.expressions)};
  if (is<UnionNode>(flat)) return UnionNode{};
  if (is<JoinNode>(flat)) return JoinNode{{numbers.begin() + 2, numbers.end()}, numbers[1]};
  AggregateNode aggregate{numbers[1], {}, numbers[2]};
  for (std::size_t i = 3; i < numbers.size(); i += 2) {
    aggregate.calls.push_back({static_cast<AggregateFunction>(numbers[i]), numbers[i + 1]});
  }
  return aggregate;
}

void write_node(const Node& node, duckdb::Serializer& out) {
  const Flat flat = flatten(node.operation);
  out.WriteProperty(1, "numbers", flat.numbers);
  out.WriteProperty(2, "expressions", flat.expressions);
  out.WriteProperty(3, "types", node.types);
  out.WriteProperty(4, "detail", node.detail);
  out.WriteList(5, "inputs", node.inputs.size(), [&](duckdb::Serializer::List& list, idx_t i) {
    list.WriteObject([&](duckdb::Serializer& object) { write_node(node.inputs[i], object); });
  });
}

Node read_node(duckdb::Deserializer& in) {
  Flat flat{in.ReadProperty<Numbers>(1, "numbers")};
  in.ReadProperty(2, "expressions", flat.expressions);
  Node node{unflatten(std::move(flat)), in.ReadProperty<Types>(3, "types")};
  in.ReadProperty(4, "detail", node.detail);
  in.ReadList(5, "inputs", [&](duckdb::Deserializer::List& list, idx_t /*i*/) {
    list.ReadObject([&](duckdb::Deserializer& object) { node.inputs.push_back(read_node(object)); });
  });
  return node;
}

}  // namespace

std::string engine_version() { return fmt::format("1 on DuckDB {}", duckdb::DuckDB::LibraryVersion()); }

Bytes write_plan(const Plan& plan) {
  duckdb::MemoryStream stream;
  duckdb::SerializationOptions options;
  options.serialization_compatibility = duckdb::SerializationCompatibility::Latest();
  duckdb::BinarySerializer out(stream, options);
  out.Begin();
  out.WriteProperty<idx_t>(0, "state_count", plan.state_count);
  write_node(plan.root, out);
  out.End();
  return {reinterpret_cast<const char*>(stream.GetData()), stream.GetPosition()};
}

Plan read_plan(duckdb::ClientContext& context, ByteView bytes) {
  Bytes copy(bytes);
  duckdb::MemoryStream stream(duckdb::data_ptr_cast(copy.data()), copy.size());
  duckdb::BinaryDeserializer in(stream);
  in.Set<duckdb::ClientContext&>(context);
  in.Begin();
  const auto state_count = in.ReadProperty<idx_t>(0, "state_count");
  Plan plan{read_node(in), state_count};
  in.End();
  return plan;
}

}  // namespace lakelet
