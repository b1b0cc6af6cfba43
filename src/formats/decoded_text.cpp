#include "formats/decoded_text.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

namespace lakelet {
namespace {

/// The encoding that a byte-order mark at the start names. Null if there is no mark.
const char* marked_encoding(ByteView start) {
  UErrorCode status = U_ZERO_ERROR;
  const char* name =
      ucnv_detectUnicodeSignature(start.begin(), static_cast<std::int32_t>(start.size()), nullptr, &status);
  // ICU also knows the marks of rare encodings. That of UTF-7 is plain ASCII, and so proves nothing.
  const ByteView found = name != nullptr ? name : "";
  return found == "UTF-8" || found.starts_with("UTF-16") || found.starts_with("UTF-32") ? name : nullptr;
}

}  // namespace

bool is_encoding(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  // ICU would take any other name for that of a file.
  return ucnv_countAliases(name.c_str(), &status) != 0 &&
         icu::LocalUConverterPointer(ucnv_open(name.c_str(), &status)).isValid();
}

DecodedText::DecodedText(std::unique_ptr<FileBytes> bytes, const std::string& encoding)
    : bytes_(std::move(bytes)),
      encoding_(encoding.empty() ? "UTF-8" : encoding),
      from_(nullptr, ucnv_close),
      to_(open_converter("UTF-8")) {
  fill();
  if (const char* marked = marked_encoding(raw_)) {
    encoding_ = marked;
    has_byte_order_mark_ = true;
  }
  from_ = open_converter(encoding_);
}

DecodedText::Converter DecodedText::open_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  Converter converter(ucnv_open(encoding.c_str(), &status), ucnv_close);
  // By default ICU would put U+FFFD in the place of what it cannot convert.
  ucnv_setToUCallBack(converter.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  ucnv_setFromUCallBack(converter.get(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) != 0) throw std::bad_alloc();
  return converter;
}

void DecodedText::fill() {
  constexpr std::size_t piece_bytes = 64 << 10;
  buffer_.clear();
  while (buffer_.size() < piece_bytes && !is_last_) {
    const std::size_t wanted = piece_bytes - buffer_.size();
    const std::size_t count = bytes_->read(buffer_.room(wanted), wanted);
    buffer_.advance(count);
    is_last_ = count == 0;
  }
  raw_ = buffer_.view();
}

std::size_t DecodedText::read(char* out, std::size_t most_bytes) {
  char* end = out;
  while (end == out && !has_ended_) {
    if (raw_.empty()) fill();
    const char* next = raw_.begin();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(to_.get(), from_.get(), &end, out + most_bytes, &next, raw_.end(), pivot_.data(), &pivot_start_,
                   &pivot_end_, pivot_.end(), /*reset=*/0, /*flush=*/static_cast<UBool>(is_last_), &status);
    raw_ = {next, raw_.end()};
    if (status == U_BUFFER_OVERFLOW_ERROR) break;
    if (U_FAILURE(status) != 0) fault_ = describe_fault();
    has_ended_ = is_last_ || fault_;
  }
  return static_cast<std::size_t>(end - out);
}

DecodedText::Fault DecodedText::describe_fault() const {
  Fault fault;
  icu::UnicodeString(pivot_start_, static_cast<std::int32_t>(pivot_end_ - pivot_start_))
      .toUTF8String(fault.text_before);
  std::array<char, 32> bytes{};
  auto size = static_cast<std::int8_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  ucnv_getInvalidChars(from_.get(), bytes.data(), &size, &status);
  fault.bytes.assign(bytes.begin(), bytes.begin() + size);
  return fault;
}

}  // namespace lakelet
