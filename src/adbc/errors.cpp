#include "adbc/errors.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "lakelet/error_classes.h"

namespace lakelet::adbc {
namespace {

using Details = std::vector<std::pair<const char*, std::string>>;

constexpr std::string_view hint_mark = "\nhint: ";

struct ErrorCodes {
  AdbcStatusCode status;
  std::string_view sqlstate;
};

template <class... Errors>
bool is_any(const LakeletError& error) {
  return ((dynamic_cast<const Errors*>(&error) != nullptr) || ...);
}

ErrorCodes codes_of(const LakeletError& error) {
  if (const auto* own = dynamic_cast<const DriverError*>(&error)) return {own->status(), "HY000"};
  if (is_any<ConstraintError, CheckError>(error)) return {ADBC_STATUS_INTEGRITY, "23000"};
  if (is_any<DeltaError, LateRowError>(error)) return {ADBC_STATUS_INVALID_DATA, "22000"};
  if (is_any<LimitError>(error)) return {ADBC_STATUS_IO, "54000"};
  if (is_any<InvalidInputError>(error)) return {ADBC_STATUS_INVALID_ARGUMENT, "42000"};
  if (is_any<NotFoundError>(error)) return {ADBC_STATUS_NOT_FOUND, "42S02"};
  if (is_any<ConflictError>(error)) return {ADBC_STATUS_IO, "40001"};
  if (is_any<AmbiguousCommitError>(error)) return {ADBC_STATUS_IO, "40003"};
  if (is_any<StorageError, CorruptDataError>(error)) return {ADBC_STATUS_IO, "58030"};
  if (is_any<UnsupportedError>(error)) return {ADBC_STATUS_NOT_IMPLEMENTED, "0A000"};
  if (is_any<CancelledError>(error)) return {ADBC_STATUS_CANCELLED, "HY008"};
  return {ADBC_STATUS_UNKNOWN, "HY000"};
}

/// A caller of ADBC 1.0 has a shorter AdbcError, without room for details.
bool has_details(const AdbcError& error) { return error.vendor_code == ADBC_ERROR_VENDOR_CODE_PRIVATE_DATA; }

void release_error(AdbcError* error) {
  delete[] std::exchange(error->message, nullptr);
  if (has_details(*error)) delete static_cast<Details*>(std::exchange(error->private_data, nullptr));
  error->release = nullptr;
}

AdbcStatusCode describe(const LakeletError& failure, AdbcError* error) {
  const ErrorCodes codes = codes_of(failure);
  if (error == nullptr) return codes.status;
  if (error->release != nullptr) error->release(error);
  const std::string text = failure.what() + (failure.hint().empty() ? "" : std::string(hint_mark) + failure.hint());
  error->message = new char[text.size() + 1];
  std::memcpy(error->message, text.c_str(), text.size() + 1);
  std::ranges::copy(codes.sqlstate, error->sqlstate);
  error->release = release_error;
  if (!has_details(*error)) return codes.status;
  Details details{{"lakelet.class", class_name(failure)}, {"lakelet.hint", failure.hint()}};
  if (const auto* ambiguous = dynamic_cast<const AmbiguousCommitError*>(&failure))
    details.emplace_back("lakelet.receipt", ambiguous->receipt());
  error->private_data = new Details(std::move(details));
  return codes.status;
}

const Details* details_of(const AdbcError* error) {
  return has_details(*error) ? static_cast<const Details*>(error->private_data) : nullptr;
}

}  // namespace

AdbcStatusCode guard(AdbcError* error, const std::function<void()>& work) noexcept {
  try {
    work();
    return ADBC_STATUS_OK;
  } catch (const LakeletError& failure) {
    return describe(failure, error);
  } catch (const std::exception& failure) {
    return describe(LakeletError(failure.what(), "please report this with its cause"), error);
  }
}

void throw_stream_error(const char* text) {
  std::string message = text != nullptr ? text : "a stream failed without saying why";
  std::string hint;
  if (const std::size_t mark = message.rfind(hint_mark); mark != std::string::npos) {
    hint = message.substr(mark + hint_mark.size());
    message.resize(mark);
  }
  const auto throw_if_named = [&]<class Error>(std::type_identity<Error>, const std::string& name) {
    if constexpr (std::is_constructible_v<Error, std::string, std::string>) {
      if (message.starts_with(name + ": ")) throw Error(message.substr(name.size() + 2), hint);
    }
  };
  for_each_error_class(throw_if_named);
  throw_if_named(std::type_identity<LakeletError>(), "LakeletError");
  throw InvalidInputError("the data could not be read: " + message, "fix what makes the data");
}

int detail_count(const AdbcError* error) {
  const Details* details = details_of(error);
  return details != nullptr ? static_cast<int>(details->size()) : 0;
}

AdbcErrorDetail detail_at(const AdbcError* error, int index) {
  if (index < 0 || index >= detail_count(error)) return {};
  const auto& [key, value] = (*details_of(error))[static_cast<std::size_t>(index)];
  return {key, reinterpret_cast<const std::uint8_t*>(value.data()), value.size()};
}

}  // namespace lakelet::adbc
