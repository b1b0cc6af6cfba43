#include "connectors/files/decoded_text.h"

#include <unicode/ucnv.h>
#include <unicode/utf8.h>

namespace lakelet {
namespace {

constexpr std::size_t piece_bytes = 256 << 10;
constexpr std::size_t longest_letter_bytes = 4;
constexpr const char* western = "Windows-1252";

bool is_high(char byte) { return static_cast<unsigned char>(byte) >= 0x80; }

bool starts_with_utf8(ByteView text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.begin());
  const auto size = static_cast<std::int32_t>(std::min(text.size(), longest_letter_bytes));
  std::int32_t at = 0;
  UChar32 letter = 0;
  U8_NEXT(bytes, at, size, letter);  // NOLINT(bugprone-inc-dec-in-conditions)
  return letter >= 0;
}

const char* wide_encoding(ByteView start) {
  UErrorCode status = U_ZERO_ERROR;
  const char* marked =
      ucnv_detectUnicodeSignature(start.begin(), static_cast<std::int32_t>(start.size()), nullptr, &status);
  if (marked != nullptr && (ByteView(marked).starts_with("UTF-16") || ByteView(marked).starts_with("UTF-32")))
    return marked;
  if (start.size() < 4 || (start[0] == '\0') == (start[1] == '\0')) return nullptr;
  if (start[1] == '\0') return start[2] != '\0' && start[3] == '\0' ? "UTF-16LE" : nullptr;
  return start[2] == '\0' && start[3] != '\0' ? "UTF-16BE" : nullptr;
}

/// How much of it can pass for a Western language. Other scripts have long runs of high bytes, or ones that
/// Windows-1252 lacks; and a file may be partly UTF-8.
std::size_t western_bytes(ByteView text) {
  constexpr std::size_t longest_run = 3;
  std::size_t run = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    run = is_high(text[at]) && text[at] != '\xA0' ? run + 1 : 0;
    if (run == 0) continue;
    const bool is_utf8 = (text[at] == '\xC2' || text[at] == '\xC3') && starts_with_utf8(text.substr(at));
    if (run > longest_run || is_utf8 || ByteView("\x81\x8D\x8F\x90\x9D").find(text[at]) != ByteView::npos) return at;
  }
  return text.size();
}

}  // namespace

bool is_encoding(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  // ICU would take any other name for that of a file.
  return ucnv_countAliases(name.c_str(), &status) != 0 &&
         icu::LocalUConverterPointer(ucnv_open(name.c_str(), &status)).isValid();
}

DecodedText::DecodedText(std::unique_ptr<FileBytes> bytes, const std::string& encoding)
    : bytes_(std::move(bytes)), from_(nullptr, ucnv_close), to_(nullptr, ucnv_close) {
  fill();
  if (!encoding.empty()) {
    start_converter(encoding);
  } else if (const char* wide = wide_encoding(raw_)) {
    start_converter(detected_ = wide);
  }
}

void DecodedText::start_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  from_.reset(ucnv_open(encoding.c_str(), &status));
  to_.reset(ucnv_open("UTF-8", &status));
  ucnv_setToUCallBack(from_.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) != 0) throw std::bad_alloc();
  is_decided_ = true;
}

void DecodedText::fill() {
  if (raw_.size() >= longest_letter_bytes || is_last_) return;
  buffer_ = Bytes(raw_);
  std::size_t size = buffer_.size();
  buffer_.resize(piece_bytes);
  while (size < piece_bytes && !is_last_) {
    const std::size_t count = bytes_->read(&buffer_[size], piece_bytes - size);
    size += count;
    is_last_ = count == 0;
  }
  raw_ = ByteView(buffer_).substr(0, size);
}

std::size_t DecodedText::pass(char* out, std::size_t count) {
  count = raw_.copy(out, count);
  raw_.remove_prefix(count);
  return count;
}

std::size_t DecodedText::read(char* out, std::size_t most_bytes) {
  fill();
  if (!is_decided_) {
    const ByteView wanted = raw_.substr(0, most_bytes);
    const auto ascii = static_cast<std::size_t>(std::ranges::find_if(wanted, is_high) - wanted.begin());
    if (ascii != 0 || raw_.empty()) return pass(out, ascii);
    is_decided_ = true;
    if (!starts_with_utf8(raw_)) start_converter(detected_ = western);
  }
  if (!from_) return pass(out, most_bytes);
  while (!has_failed_ && !has_ended_) {
    if (const std::size_t count = convert(out, most_bytes); count != 0) return count;
    fill();
  }
  if (std::exchange(has_ended_, true)) return 0;
  *out = '\xFF';
  return 1;
}

std::size_t DecodedText::convert(char* out, std::size_t most_bytes) {
  ByteView sound = raw_.substr(0, detected_ == western ? western_bytes(raw_) : raw_.size());
  const bool is_all = sound.size() == raw_.size();
  const char* next = sound.begin();
  char* end = out;
  UErrorCode status = U_ZERO_ERROR;
  ucnv_convertEx(to_.get(), from_.get(), &end, out + most_bytes, &next, sound.end(), pivot_.data(), &pivot_start_,
                 &pivot_end_, pivot_.end(), /*reset=*/0, /*flush=*/static_cast<UBool>(is_all && is_last_), &status);
  raw_.remove_prefix(static_cast<std::size_t>(next - sound.begin()));
  if (status == U_BUFFER_OVERFLOW_ERROR) return static_cast<std::size_t>(end - out);
  if (U_FAILURE(status) != 0 && !is_draining_) {
    raw_ = raw_.substr(0, 0);
    is_draining_ = is_last_ = true;
    ucnv_resetToUnicode(from_.get());
  } else {
    has_failed_ = is_draining_ || !is_all;
    has_ended_ = !has_failed_ && is_last_;
  }
  return static_cast<std::size_t>(end - out);
}

}  // namespace lakelet
