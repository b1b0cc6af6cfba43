#include "table/blobs.h"

#include <duckdb/common/type_visitor.hpp>

#include "base/errors.h"
#include "store/leases.h"
#include "store/rereading.h"

namespace lakelet {
namespace {

constexpr std::uint64_t block_bytes = 64 << 10;
constexpr std::uint64_t buffer_bytes = 16 * block_bytes;
constexpr const char* digest_prefix = "xxh3-128:";

std::uint64_t blocks_in(std::uint64_t size_bytes) { return (size_bytes + block_bytes - 1) / block_bytes; }

const LogicalType& blob_reference_type() {
  static const LogicalType type = LogicalType::STRUCT({{"blob_key", LogicalType::VARCHAR},
                                                       {"size", LogicalType::BIGINT},
                                                       {"media_type", LogicalType::VARCHAR},
                                                       {"digest", LogicalType::VARCHAR}});
  return type;
}

/// The position of a struct's member, or the number of its members if it has none of that name.
idx_t place_of(const LogicalType& type, const std::string& name) {
  const auto& members = StructType::GetChildTypes(type);
  const auto is_it = [&](const auto& member) { return StringUtil::CIEquals(member.first, name); };
  return static_cast<idx_t>(std::ranges::find_if(members, is_it) - members.begin());
}

/// A trip through JSON or pandas may have changed the members' order or the integer's width.
bool is_reference(const LogicalType& type) {
  if (type.id() != LogicalTypeId::STRUCT) return false;
  return std::ranges::all_of(StructType::GetChildTypes(blob_reference_type()), [&](const auto& member) {
    return place_of(type, member.first) < StructType::GetChildCount(type);
  });
}

bool holds_references(const LogicalType& type) {
  return type.IsNested() && duckdb::TypeVisitor::Contains(type, is_reference);
}

void visit_references(const duckdb::Value& value, const std::function<void(const Blob&)>& visit) {
  if (value.IsNull() || !value.type().IsNested()) return;
  const PhysicalType kind = value.type().InternalType();
  const auto& parts = kind == PhysicalType::STRUCT ? duckdb::StructValue::GetChildren(value)
                      : kind == PhysicalType::LIST ? duckdb::ListValue::GetChildren(value)
                                                   : duckdb::ArrayValue::GetChildren(value);
  if (!is_reference(value.type())) {
    for (const duckdb::Value& part : parts) visit_references(part, visit);
    return;
  }
  const auto part = [&](const char* name) { return parts[place_of(value.type(), name)]; };
  duckdb::Value size = part("size");
  const bool has_size = !size.IsNull() && size.DefaultTryCastAs(LogicalType::UBIGINT);
  visit({part("blob_key").ToString(), has_size ? size.GetValue<std::uint64_t>() : UINT64_MAX,
         part("media_type").ToString(), part("digest").ToString()});
}

void check_reference(const Blob& blob) {
  const std::string folder = std::string(blob_folder) + "/";
  if (blob.blob_key.starts_with(folder) && blob.blob_key.size() > folder.size() && blob.size <= INT64_MAX &&
      blob.blob_key.find_first_not_of("0123456789abcdef", folder.size()) == std::string::npos) {
    return;
  }
  throw InvalidInputError(fmt::format("{:?} is not a blob of a lake", blob.blob_key),
                          "use what write_blob gave, unchanged");
}

}  // namespace

std::string blob_type() { return blob_reference_type().ToString(); }

Fields blob_fields(const Schema& schema) {
  Fields fields;
  std::ranges::copy_if(schema.fields, std::back_inserter(fields), holds_references, &Field::type);
  return fields;
}

void for_each_blob(const Fields& fields, DataChunk& rows, const std::function<void(const Blob&)>& visit) {
  for (idx_t column = 0; column < fields.size(); ++column) {
    if (!holds_references(fields[column].type)) continue;
    for (idx_t row = 0; row < rows.size(); ++row) visit_references(rows.GetValue(column, row), visit);
  }
}

void note_blob_uses(Workspace& workspace, const Fields& fields, DataChunk& rows, BlobUses& uses) {
  for_each_blob(fields, rows, [&](const Blob& blob) {
    check_reference(blob);
    uses.emplace(blob.blob_key, workspace.staging.leases().find(lease_id_of(blob.blob_key)));
  });
}

Blob write_blob(Workspace& workspace, const std::string& media_type, std::uint64_t max_bytes,
                const ByteSource& source) {
  if (media_type.empty() ||
      !std::ranges::all_of(media_type, [](char letter) { return letter >= ' ' && letter <= '~'; })) {
    throw InvalidInputError(fmt::format("{:?} is not a media type", media_type),
                            R"(give one such as "image/png" or "application/octet-stream")");
  }
  const std::shared_ptr<Lease> lease = workspace.staging.leases().take();
  Blob blob{fmt::format("{}/{}", blob_folder, lease->id()), 0, media_type, "", lease};
  const std::unique_ptr<ObjectWriter> object = workspace.staging.store().put(blob.blob_key);
  RunningFingerprint digest;
  ByteBuffer checksums;
  Bytes buffer(buffer_bytes, '\0');
  for (std::size_t filled = buffer.size(); filled == buffer.size();) {
    filled = 0;
    for (std::size_t count = 1; count != 0 && filled < buffer.size(); filled += count) {
      workspace.cancellation.check();
      // One byte past the limit tells that it is exceeded.
      const std::uint64_t allowed = max_bytes - blob.size;
      count = source(buffer.data() + filled, std::min<std::uint64_t>(buffer.size() - filled - 1, allowed) + 1);
      if (count > allowed) {
        throw LimitError(fmt::format("the blob has more than max_bytes, {}", max_bytes), "raise max_bytes");
      }
      blob.size += count;
    }
    const ByteView bytes(buffer.data(), filled);
    object->append(bytes);
    digest.append(bytes);
    for (std::size_t at = 0; at < filled; at += block_bytes)
      checksums.append_fixed(checksum(bytes.substr(at, block_bytes)));
  }
  object->append(checksums.view());
  object->finish();
  blob.digest = digest_prefix + digest.hex();
  return blob;
}

BlobReader::BlobReader(ObjectStore& store, Blob blob, std::optional<ByteRange> range)
    : blob_(std::move(blob)), unread_(range.value_or(ByteRange{0, blob_.size})) {
  check_reference(blob_);
  if (unread_.start > unread_.end || unread_.end > blob_.size) {
    throw InvalidInputError(fmt::format("the range from {} to {} is not within the blob", unread_.start, unread_.end),
                            fmt::format("it has {} bytes, and the end of a range is left out", blob_.size));
  }
  address_ = store.address(blob_.blob_key);
  object_ = store.open(blob_.blob_key);
  if (!object_) {
    throw NotFoundError(fmt::format("there is no blob at {}", address_),
                        "a blob belongs to its lake, and is collected once no retained row holds it");
  }
  if (object_->size_bytes() != blob_.size + blocks_in(blob_.size) * sizeof(Checksum)) {
    throw_damaged(address_, fmt::format("it does not hold the {} bytes that its reference states", blob_.size));
  }
  if (unread_.end - unread_.start == blob_.size) digest_.emplace();
}

void BlobReader::fill() {
  blocks_start_ = unread_.start - unread_.start % block_bytes;
  Bytes blocks(
      std::min({blocks_start_ + buffer_bytes, blocks_in(unread_.end) * block_bytes, blob_.size}) - blocks_start_, '\0');
  blocks_.clear();
  with_one_reread([&] {
    object_->read(blocks_start_, blocks.size(), blocks.data());
    std::vector<Checksum> expected(blocks_in(blocks.size()));
    object_->read(blob_.size + blocks_start_ / block_bytes * sizeof(Checksum), expected.size() * sizeof(Checksum),
                  reinterpret_cast<char*>(expected.data()));
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (checksum(ByteView(blocks).substr(i * block_bytes, block_bytes)) != expected[i]) {
        object_->drop_cached();
        throw_damaged(address_, "a checksum does not match");
      }
    }
  });
  if (digest_) digest_->append(blocks);
  if (digest_ && blocks_start_ + blocks.size() == blob_.size && digest_prefix + digest_->hex() != blob_.digest) {
    throw_damaged(address_, "its digest is not the one that its reference states");
  }
  blocks_ = std::move(blocks);
}

std::size_t BlobReader::read(char* buffer, std::size_t size_bytes) {
  if (unread_.start == unread_.end) return 0;
  if (unread_.start >= blocks_start_ + blocks_.size() || blocks_.empty()) fill();
  const std::size_t count = blocks_.copy(buffer, std::min<std::uint64_t>(size_bytes, unread_.end - unread_.start),
                                         unread_.start - blocks_start_);
  unread_.start += count;
  return count;
}

}  // namespace lakelet
