#include "dataflow/exchange.h"

#include "dataflow/output.h"
#include "index/sorter.h"

namespace lakelet {

RunPtr send_rows(Dataflow& flow, const Node& exchange, std::set<std::size_t>& reached) {
  const std::vector<std::size_t>& key = std::get<ExchangeNode>(exchange.operation).key;
  Workspace workspace = flow.workspace;
  workspace.runs = &flow.exchanged->extents;
  Sorter sorter(workspace, MergeRule::sum);
  std::vector<bool> gets_rows(flow.shard.count);
  ByteBuffer bytes;
  flow.run(exchange.inputs[0], [&](DataChunk& rows, const Weight* weights) {
    ShardChooser chooser(rows, key, flow.shard.count);
    const RowEncoder encoder(rows, exchange.types.size(), Equality::exact);
    for (idx_t row = 0; row < rows.size(); ++row) {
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

void run_operator(Dataflow& flow, const Node& node, const ExchangeNode& exchange, const ChangeSink& sink) {
  ByteBuffer receiver;
  encode_unsigned(exchange.key.empty() ? 0 : flow.shard.number, receiver);
  Output output(node.types, sink, flow.workspace.cancellation);
  IndexCursor rows(flow.workspace, flow.exchanged->extents, flow.exchanged->runs[exchange.exchange], MergeRule::sum);
  for (rows.scan_prefix(receiver.view()); rows.valid(); rows.next()) {
    output.add(rows.entry().key.substr(receiver.size()), {}, rows.entry().weight);
  }
  output.flush();
  flow.rows_read += rows.entries_read();
}

}  // namespace lakelet
