#include "lakelet/stream_types.h"

#include "columnar/arrow/arrow_reader.h"
#include "connectors/bare_connection.h"
#include "query/results/rows.h"
#include "query/row_expressions.h"

namespace lakelet {

ArrowStream empty_stream(const std::vector<Column>& columns, ArrowTypes types) {
  return with_lakelet_errors([&] {
    const auto connection = std::make_shared<BareConnection>();
    auto rows = make_buffered_rows(connection->context(), parse_columns(connection->context(), columns));
    return stream_rows(connection, std::make_unique<BufferedSource>(std::move(rows)), types);
  });
}

std::vector<Column> stream_columns(ArrowStream data) {
  return with_lakelet_errors([&] {
    BareConnection connection;
    return columns_of(ArrowReader(connection.context(), std::move(data)).declared_fields());
  });
}

ArrowStream with_plain_types(ArrowStream data) {
  return with_lakelet_errors([&] {
    const auto connection = std::make_shared<BareConnection>();
    auto rows = std::make_unique<ArrowReader>(connection->context(), std::move(data));
    return stream_rows(connection, std::move(rows), ArrowTypes::plain);
  });
}

}  // namespace lakelet
