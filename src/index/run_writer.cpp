#include "index/run_writer.h"

#include "base/errors.h"
#include "columnar/row_decoder.h"
#include "index/key_filter.h"
#include "index/packed_leaf.h"

namespace lakelet {

void RunWriter::note_key(ByteView key) {
  if (probed_keys_.size() > KeyFilter::most_keys) return;
  if (filters_prefixes_ && (probed_keys_.empty() || !has_prefix(probed_key_.view(), leading_values(key, 1))))
    probed_keys_.push_back(KeyFilter::hash_of(key, ProbeKind::prefix));
  probed_key_.assign(ending_ == KeyEnding::row_id ? without_row_id(key) : leading_values(key, probed_values_));
  probed_keys_.push_back(checksum(probed_key_.view()));
}

void RunWriter::start_leaf(ByteView next_key) {
  const ByteView last_key = leaf_.last_key();
  invariant(compare_bytes(last_key, next_key) < 0, "a run's keys ascend");
  // The shortest bound that parts the two leaves keeps inner blocks small. A row id must stay whole to be resolved.
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(last_key, next_key).in2 - next_key.begin());
  const bool shorten = ending_ == KeyEnding::plain && shared + 1 < next_key.size();
  finish_leaf(Bytes(shorten ? next_key.substr(0, shared + 1) : last_key));
  if (offset_ >= tuning_.segment_bytes) {
    finish_segment();
    segment_.floor = ending_ == KeyEnding::plain ? next_key.substr(0, shared + 1) : next_key;
  }
}

void RunWriter::finish_leaf(Bytes bound) {
  segment_.entries += leaf_.count();
  leaves_.push_back({std::move(bound), write_leaf()});
}

BlockPointer RunWriter::write_leaf() {
  if (ending_ != KeyEnding::plain || probed_values_ == 0) return write_block(leaf_);
  ByteBuffer plain;
  leaf_.finish(plain);
  const std::size_t start = unwritten_.size();
  if (!pack_leaf(plain.view(), probed_values_, unwritten_)) unwritten_.append(plain.view());
  return point_to_bytes_from(start);
}

BlockPointer RunWriter::write_block(BlockBuilder& block) {
  const std::size_t start = unwritten_.size();
  block.finish(unwritten_);
  return point_to_bytes_from(start);
}

BlockPointer RunWriter::point_to_bytes_from(std::size_t start) {
  constexpr std::size_t write_bytes = 256 << 10;
  const ByteView bytes = unwritten_.view().substr(start);
  const BlockPointer pointer{offset_, bytes.size(), checksum(bytes)};
  offset_ += bytes.size();
  if (unwritten_.size() >= write_bytes) flush();
  return pointer;
}

std::vector<RunWriter::Link> RunWriter::write_level(const std::vector<Link>& children) {
  std::vector<Link> parents;
  BlockBuilder block;
  ByteBuffer pointer;
  for (const Link& link : children) {
    pointer.clear();
    write_pointer(link.child, pointer);
    block.add({link.bound, pointer.view(), 0});
    // With at least two children to a block, the tree narrows however long the keys are.
    const bool is_full = block.count() >= 2 && block.size_bytes() >= tuning_.block_bytes;
    if (is_full || &link == &children.back()) parents.push_back({link.bound, write_block(block)});
  }
  return parents;
}

void RunWriter::finish_segment() {
  std::vector<Link> links = std::exchange(leaves_, {});
  for (; links.size() > 1; ++segment_.height) links = write_level(links);
  segment_.root = links.front().child;
  if (ending_ == KeyEnding::row_id) segment_.row_id_base = first_provisional_row_id;
  segment_.probed_values = probed_values_;
  segment_.filters_prefixes = filters_prefixes_;
  if (segment_.height != 0 && !probed_keys_.empty() && probed_keys_.size() <= KeyFilter::most_keys) {
    const std::size_t start = unwritten_.size();
    KeyFilter::write(probed_keys_, unwritten_);
    segment_.filter = point_to_bytes_from(start);
  }
  probed_keys_.clear();
  flush();
  segment_.extent = writer_->finish();
  run_.segments.push_back(std::exchange(segment_, {}));
  writer_.reset();
  offset_ = 0;
}

void RunWriter::flush() {
  if (!writer_) writer_ = extents_.create(".run");
  writer_->append(unwritten_.view());
  unwritten_.clear();
}

RunPtr RunWriter::finish() {
  if (leaf_.count() == 0) return nullptr;
  finish_leaf(Bytes(leaf_.last_key()));
  finish_segment();
  return std::make_shared<const Run>(std::move(run_));
}

}  // namespace lakelet
