// Carries Lakelet's errors across ADBC's C interface, with their class and hint.
#pragma once

#include <arrow-adbc/adbc.h>

#include <functional>
#include <string>

#include "lakelet/error.h"

namespace lakelet::adbc {

/// A call that the driver itself refuses, with the status that ADBC asks for in that case.
class DriverError final : public InvalidInputError {
 public:
  DriverError(AdbcStatusCode status, const std::string& message, std::string hint)
      : InvalidInputError(message, std::move(hint)), status_(status) {}

  AdbcStatusCode status() const { return status_; }

 private:
  AdbcStatusCode status_;
};

/// Runs `work`, and describes in `error`, which may be null, whatever it throws.
AdbcStatusCode guard(AdbcError* error, const std::function<void()>& work) noexcept;

/// Throws the error that one of Lakelet's Arrow streams describes in that text.
[[noreturn]] void throw_stream_error(const char* text);

int detail_count(const AdbcError* error);
AdbcErrorDetail detail_at(const AdbcError* error, int index);

}  // namespace lakelet::adbc
