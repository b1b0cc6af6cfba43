// median, quantile_cont and quantile_disc.
//
// Rule:  a quantile is the value at one position of its group, or lies between those at two. A changed group's old
//        results are deleted and its new ones inserted.
// State: all values, ordered by group and then by value, and a tree of their counts.
// Cost:  a logarithm for each changed value, and for each quantile of a changed group.
#include <cmath>
#include <core_functions/aggregate/quantile_helpers.hpp>
#include <duckdb/common/operator/cast_operators.hpp>
#include <duckdb/common/operator/interpolate.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>

#include "columnar/number_decoder.h"
#include "columnar/row_encoder.h"
#include "dataflow/ordered/ordered_input.h"

namespace lakelet {
namespace {

// These use DuckDB's own arithmetic, so that the same bits come out.

Int128 integer_in(ByteView value) {
  const char* at = value.data();
  return static_cast<Int128>(decode_wide(at));
}

double real_in(ByteView value, const LogicalType& type) {
  const char* at = value.data();
  if (type.IsFloating()) return std::bit_cast<double>(decode_double(at));
  if (type.id() == LogicalTypeId::HUGEINT) return duckdb::Hugeint::Cast<double>(to_hugeint(integer_in(value)));
  return static_cast<double>(static_cast<std::int64_t>(integer_in(value)));
}

duckdb::timestamp_t timestamp_in(ByteView value, const LogicalType& type) {
  if (type.id() != LogicalTypeId::DATE) return duckdb::timestamp_t(static_cast<std::int64_t>(integer_in(value)));
  return duckdb::Cast::Operation<duckdb::date_t, duckdb::timestamp_t>(
      duckdb::date_t(static_cast<std::int32_t>(integer_in(value))));
}

/// Encodes the value that lies that share of the way from `low` to `high`.
void encode_between(ByteView low, double share, ByteView high, const LogicalType& type, ByteBuffer& out) {
  const auto between = [&](auto decode) {
    return share == 0 ? decode(low) : duckdb::InterpolateOperator::Operation(decode(low), share, decode(high));
  };
  if (type.id() == LogicalTypeId::FLOAT) {
    Vector result(
        duckdb::Value::FLOAT(between([&](ByteView value) { return static_cast<float>(real_in(value, type)); })));
    ValueEncoder(result, 1, Equality::exact).encode(0, out);
  } else if (type.id() == LogicalTypeId::TIME) {
    encode_signed(
        between([](ByteView value) { return duckdb::dtime_t(static_cast<std::int64_t>(integer_in(value))); }).micros,
        out);
  } else if (!type.IsNumeric()) {
    encode_signed(between([&](ByteView value) { return timestamp_in(value, type); }).value, out);
  } else if (type.id() != LogicalTypeId::DECIMAL) {
    encode_double(between([&](ByteView value) { return real_in(value, type); }), out);
  } else if (type.InternalType() == PhysicalType::INT128) {
    const hugeint_t result = between([](ByteView value) { return to_hugeint(integer_in(value)); });
    encode_int128(static_cast<Int128>(static_cast<UInt128>(result.upper) << 64 | result.lower), out);
  } else {
    // The narrower decimals give the same, since the difference of two of them fits their type.
    encode_signed(between([](ByteView value) { return static_cast<std::int64_t>(integer_in(value)); }), out);
  }
}

/// The position of the first of `count` values by which that fraction of them is reached.
Weight discrete_position(const duckdb::QuantileValue& fraction, Weight count) {
  const auto all = static_cast<double>(count);
  const Weight beyond =
      fraction.val.type().id() == LogicalTypeId::DECIMAL
          ? duckdb::Hugeint::Cast<Weight>((fraction.scaling - fraction.integral) * count / fraction.scaling)
          : static_cast<Weight>(all - all * fraction.dbl);
  return std::max<Weight>(count - beyond - 1, 0);
}

class GroupQuantiles {
 public:
  GroupQuantiles(const QuantileNode& node, const Types& input_types)
      : node_(node), type_(input_types.back()), column_(input_types.size() - node.groups - 1) {
    for (const QuantileCall& call : node.calls) {
      auto& own = fractions_.emplace_back();
      for (const ExpressionPtr& fraction : call.fractions)
        own.emplace_back(fraction->Cast<duckdb::BoundConstantExpression>().value);
    }
  }

  /// Encodes the results of all calls, or nothing if the group has no rows.
  void encode(OrderedGroup& rows, ByteView key, ByteBuffer& out) const {
    out.clear();
    rows.open(key);
    for (std::size_t i = 0; i < node_.calls.size() && rows.size() != 0; ++i) {
      const QuantileCall& call = node_.calls[i];
      if (call.is_list) out.append_byte(value_tag::nested);
      for (const duckdb::QuantileValue& fraction : fractions_[i]) encode_one(rows, call, fraction, out);
      if (call.is_list) out.append_byte(value_tag::end);
    }
  }

 private:
  void encode_one(OrderedGroup& rows, const QuantileCall& call, const duckdb::QuantileValue& fraction,
                  ByteBuffer& out) const {
    rows.trim();
    const Weight last = rows.size() - 1;
    const auto value_at = [&](Weight position) {
      return value_in(rows.row_at(call.descends ? last - position : position), column_);
    };
    if (!call.interpolates) return out.append(value_at(discrete_position(fraction, rows.size())));
    const double place = static_cast<double>(last) * fraction.dbl;
    const auto below = static_cast<Weight>(place);
    encode_between(value_at(below), place - std::floor(place), value_at(static_cast<Weight>(std::ceil(place))), type_,
                   out);
  }

  const QuantileNode& node_;
  const LogicalType& type_;
  /// Where a row has its exact value.
  std::size_t column_;
  std::vector<std::vector<duckdb::QuantileValue>> fractions_;
};

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const QuantileNode& quantiles, const ChangeSink& sink) {
  KeyedInput rows(flow, node.inputs[0], quantiles.state, RowOrder::by_group(quantiles.groups, 1));
  if (!rows.changed()) return;
  // Changes are scattered over the values, while each group has few quantiles. So the tree is written more than read.
  OrderedInput input(flow, rows, quantiles.state + 1, {.measures = {}, .leaf_factor = 8});
  Output output(node.types, sink, flow.workspace.cancellation);
  const GroupQuantiles results(quantiles, node.inputs[0].types);
  ByteBuffer before;
  ByteBuffer after;
  for_each_changed_key({&rows}, [&](ByteView key) {
    results.encode(input.before(), key, before);
    results.encode(input.after(), key, after);
    if (before.view() == after.view()) return;
    if (!before.empty()) output.add(key, before.view(), -1);
    if (!after.empty()) output.add(key, after.view(), 1);
  });
  output.flush();
}

}  // namespace lakelet
