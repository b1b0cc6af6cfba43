#include "dataflow/exchange.h"

#include "dataflow/output.h"
#include "index/sorter.h"

namespace lakelet {

RunPtr send_rows(Dataflow& flow, const ChangeReader& rows, std::size_t columns, const ExchangeNode& exchange,
                 std::set<std::size_t>& reached) {
  const std::vector<std::size_t>& key = exchange.key;
  Workspace workspace = flow.workspace;
  workspace.runs = &flow.exchanged->extents;
  Sorter sorter(workspace, MergeRule::sum);
  std::vector<bool> gets_rows(flow.shard.count);
  ByteBuffer bytes;
  rows([&](DataChunk& chunk, const Weight* weights) {
    ShardChooser chooser(chunk, key, flow.shard.count);
    const RowEncoder encoder(chunk, columns, Equality::exact);
    for (idx_t row = 0; row < chunk.size(); ++row) {
      const std::size_t receiver = key.empty() ? 0 : chooser.shard_of(row);
      gets_rows[receiver] = true;
      bytes.clear();
      encode_unsigned(receiver, bytes);
      encoder.encode(row, bytes);
      sorter.add({bytes.view(), {}, weights[row]});
    }
  });
  for (std::size_t shard = 0; !key.empty() && shard < gets_rows.size(); ++shard) {
    if (gets_rows[shard]) reached.insert(shard);
  }
  return sorter.write_run();
}

void receive_rows(Dataflow& flow, const Types& types, const ExchangeNode& exchange, const ChangeSink& sink) {
  ByteBuffer receiver;
  encode_unsigned(exchange.key.empty() ? 0 : flow.shard.number, receiver);
  Output output(types, sink, flow.workspace.cancellation);
  IndexCursor rows(flow.workspace, flow.exchanged->extents, flow.exchanged->runs[exchange.exchange], MergeRule::sum);
  for (rows.scan_prefix(receiver.view()); rows.valid(); rows.next()) {
    output.add(rows.entry().key.substr(receiver.size()), {}, rows.entry().weight);
  }
  output.flush();
  flow.rows_read += rows.entries_read();
}

void run_operator(Dataflow& flow, const Node& node, const ExchangeNode& exchange, const ChangeSink& sink) {
  receive_rows(flow, node.types, exchange, sink);
}

}  // namespace lakelet
