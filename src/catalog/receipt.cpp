#include "catalog/receipt.h"

#include <duckdb/common/types/blob.hpp>

#include "lakelet/error.h"

namespace lakelet {
namespace {

// A receipt is this prefix, a checksum in hex, and then in base64 the JSON, a zero byte and the payload.
constexpr std::string_view prefix = "lakelet-receipt-1:";
constexpr std::size_t checksum_digits = 16;

std::string checksum_text(ByteView bytes) { return fmt::format("{:016x}", checksum(bytes)); }

}  // namespace

std::string write_receipt(const Attempt& attempt, const LakeState& parent, const std::string& branch) {
  Payload described;
  const Json json{{"parent", parent.version},
                  {"parent_write_id", parent.write_id},
                  {"write_id", attempt.write_id},
                  {"branch", branch},
                  {"is_transaction", static_cast<bool>(attempt.describe)},
                  {"contents", attempt.describe ? attempt.describe(described) : attempt.metadata}};
  for (const auto& object : described.objects()) object->keep(true);
  ByteBuffer bytes;
  bytes.append(json.dump());
  bytes.append_byte(0);
  (attempt.describe ? described : attempt.payload).append_to(bytes);
  const std::string text = duckdb::Blob::ToBase64({bytes.data(), static_cast<std::uint32_t>(bytes.size())});
  return fmt::format("{}{}{}", prefix, checksum_text(text), text);
}

Receipt read_receipt(const std::string& text) {
  const std::string encoded = text.substr(std::min(text.size(), prefix.size() + checksum_digits));
  if (!text.starts_with(std::string(prefix) + checksum_text(encoded))) {
    throw InvalidInputError("that is not a receipt, or only a part of one",
                            "pass the receipt of an AmbiguousCommitError, whole");
  }
  const Bytes bytes = duckdb::Blob::FromBase64(string_t(encoded));
  const std::size_t end = bytes.find('\0');
  Json json = parse_json(bytes.substr(0, end), "the receipt");
  return {json.at("parent"),         json.at("parent_write_id"),     json.at("write_id"),   json.at("branch"),
          json.at("is_transaction"), std::move(json.at("contents")), bytes.substr(end + 1), text};
}

}  // namespace lakelet
