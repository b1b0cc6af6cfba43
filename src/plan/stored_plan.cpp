#include "plan/stored_plan.h"

#include <duckdb/common/serializer/binary_deserializer.hpp>
#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>
#include <duckdb/planner/logical_operator.hpp>

#include "columnar/tree_writer.h"

namespace lakelet {
namespace {

/// Raise it whenever a stored plan or an operator's state would mean something else.
constexpr int plan_format = 8;

template <class Object>
Bytes serialize(const Object& object) {
  duckdb::MemoryStream stream;
  duckdb::SerializationOptions options;
  options.serialization_compatibility = duckdb::SerializationCompatibility::Latest();
  duckdb::BinarySerializer::Serialize(object, stream, options);
  return {reinterpret_cast<const char*>(stream.GetData()), stream.GetPosition()};
}

template <class Object>
auto deserialize(ClientContext& context, Bytes bytes) {
  duckdb::MemoryStream stream(duckdb::data_ptr_cast(bytes.data()), bytes.size());
  duckdb::BinaryDeserializer in(stream);
  duckdb::bound_parameter_map_t parameters;
  in.Set<ClientContext&>(context);
  in.Set<duckdb::bound_parameter_map_t&>(parameters);
  in.Begin();
  auto object = Object::Deserialize(in);
  in.End();
  return object;
}

/// Leaves out the aliases of expressions, and notes whether a function would have read them.
class UnnamedTreeWriter final : public TreeWriter {
 public:
  bool reads_aliases = false;

 private:
  // A type has an alias too, such as JSON, under another number.
  bool leaves_out(duckdb::field_id_t id, std::string_view name) const override { return id == 102 && name == "alias"; }

  void write_text(std::string_view text) override {
    constexpr std::array<std::string_view, 7> readers{"alias",         "make_type",   "struct_insert", "struct_pack",
                                                      "struct_update", "union_value", "write_log"};
    if (tag() == "name" && std::ranges::find(readers, text) != readers.end()) reads_aliases = true;
    TreeWriter::write_text(text);
  }
};

template <class Tree>
Bytes meaning_of(const Tree& tree) {
  UnnamedTreeWriter unnamed;
  unnamed.write(tree);
  if (!unnamed.reads_aliases) return Bytes(unnamed.bytes());
  TreeWriter named;
  named.write(tree);
  return Bytes(named.bytes());
}

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

struct Writer {
  void write(Number auto number) { out.append_varint(static_cast<std::uint64_t>(number)); }
  void write(const Bytes& bytes) { out.append_sized(bytes); }
  void write(LogicalType& type) { write(serialize(type)); }
  void write(ExpressionPtr& expression) {
    write(comparing != nullptr ? meaning_of(*expression) : serialize(*expression));
  }
  void write(Subplan& subplan) {
    if (comparing != nullptr) subplan.plan = meaning_of(*read_subplan(*comparing, subplan));
    write_members(subplan);
  }
  void write(Node& node) {
    if (comparing != nullptr) node.detail.clear();
    write_members(node);
  }
  void write(Operation& operation) {
    write(operation.index());
    std::visit([this](auto& alternative) { write(alternative); }, operation);
  }
  template <class Item>
  void write(std::vector<Item>& items) {
    write(items.size());
    for (Item& item : items) write(item);
  }
  template <class Record>
    requires requires(Record record) { record.members(); }
  void write(Record& record) {
    write_members(record);
  }
  template <class Record>
  void write_members(Record& record) {
    std::apply([&](auto&... members) { (write(members), ...); }, record.members());
  }

  /// If it is set, the bytes serve only to compare plans, and the plan that is written is used up.
  ClientContext* comparing = nullptr;
  ByteBuffer out{};
};

struct Reader {
  template <Number T>
  void read(T& number) {
    number = static_cast<T>(read_varint(at));
  }
  Bytes bytes() { return Bytes(read_sized(at)); }
  void read(Bytes& text) { text = bytes(); }
  void read(LogicalType& type) { type = deserialize<LogicalType>(context, bytes()); }
  void read(ExpressionPtr& expression) { expression = deserialize<Expression>(context, bytes()); }
  void read(Operation& operation) {
    const std::size_t wanted = read_varint(at);
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      ((Index == wanted ? read(operation.emplace<Index>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<Operation>>());
  }
  template <class Item>
  void read(std::vector<Item>& items) {
    items.resize(read_varint(at));
    for (Item& item : items) read(item);
  }
  template <class Record>
    requires requires(Record record) { record.members(); }
  void read(Record& record) {
    std::apply([&](auto&... members) { (read(members), ...); }, record.members());
  }

  ClientContext& context;
  const char* at;
};

}  // namespace

std::string engine_version() { return fmt::format("{} on DuckDB {}", plan_format, duckdb::DuckDB::LibraryVersion()); }

Bytes write_plan(Plan plan) {
  Writer writer;
  writer.write(plan);
  return Bytes(writer.out.view());
}

Plan read_plan(ClientContext& context, ByteView bytes) {
  Plan plan;
  Reader{context, bytes.data()}.read(plan);
  return plan;
}

bool is_same_plan(ClientContext& context, ByteView one, ByteView other) {
  const auto meaning = [&](ByteView bytes) {
    Plan plan = read_plan(context, bytes);
    Writer writer{&context};
    writer.write(plan);
    return Bytes(writer.out.view());
  };
  return one == other || meaning(one) == meaning(other);
}

Subplan write_subplan(ClientContext& context, const LogicalOperator& plan, std::vector<std::size_t> leaves) {
  Subplan subplan{serialize(plan), std::move(leaves)};
  read_subplan(context, subplan);  // What cannot be read back must fail now, not at a refresh.
  return subplan;
}

duckdb::unique_ptr<LogicalOperator> read_subplan(ClientContext& context, const Subplan& subplan) {
  return deserialize<LogicalOperator>(context, subplan.plan);
}

}  // namespace lakelet
