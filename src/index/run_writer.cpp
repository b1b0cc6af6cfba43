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

void RunWriter::finish_leaf(ByteView bound) {
  segment_.entries += leaf_.count();
  ++leaf_count_;
  if (ending_ != KeyEnding::plain || probed_values_ == 0) return link(bound, write_block(leaf_), leaves_);
  ByteBuffer plain;
  leaf_.finish(plain);
  const std::size_t start = unwritten_.size();
  if (!pack_leaf(plain.view(), probed_values_, unwritten_)) unwritten_.append(plain.view());
  link(bound, point_to_bytes_from(start), leaves_);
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

void RunWriter::link(ByteView bound, const BlockPointer& child, ByteBuffer& level) {
  ByteBuffer value;
  write_pointer(child, value);
  level.append_sized(bound);
  level.append_sized(value.view());
}

ByteBuffer RunWriter::write_level(ByteView children, std::size_t& count) {
  ByteBuffer parents;
  BlockBuilder block;
  count = 0;
  for (const char* at = children.begin(); at != children.end();) {
    const ByteView bound = read_sized(at);
    block.add({bound, read_sized(at), 0});
    // With at least two children to a block, the tree narrows however long the keys are.
    if (at != children.end() && (block.count() < 2 || block.size_bytes() < tuning_.block_bytes)) continue;
    link(bound, write_block(block), parents);
    ++count;
  }
  return parents;
}

void RunWriter::finish_segment() {
  ByteBuffer links = std::exchange(leaves_, {});
  for (std::size_t count = std::exchange(leaf_count_, 0); count > 1; ++segment_.height)
    links = write_level(links.view(), count);
  const char* top = links.data();
  read_sized(top);
  segment_.root = Block::read_pointer(read_sized(top));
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
