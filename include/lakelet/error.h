// The errors that Lakelet throws, sorted by what the caller should do next.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace lakelet {

/// An error in one step, model, check, source or sink of a project.
struct Failure {
  std::string name;
  std::string message;
  std::string hint;
};

/// `what()` names the thing at fault; `hint()` says what to do about it.
class LakeletError : public std::runtime_error {
 public:
  LakeletError(const std::string& message, std::string hint) : std::runtime_error(message), hint_(std::move(hint)) {}

  const std::string& hint() const { return hint_; }

  /// Puts `place` (a file, a view) in front of the message while the error travels up, keeping its class.
  void locate(const std::string& place) { reword(place + ": " + what(), hint_); }
  /// Replaces the message and the hint while the error travels up, keeping its class.
  void reword(const std::string& message, std::string hint) {
    std::runtime_error::operator=(std::runtime_error(message));
    hint_ = std::move(hint);
  }

  /// A project's run that commits nothing throws its first error, and lists here all that failed.
  const std::vector<Failure>& failures() const { return failures_; }
  void set_failures(std::vector<Failure> failures) { failures_ = std::move(failures); }

 private:
  std::string hint_;
  std::vector<Failure> failures_;
};

/// The call cannot succeed with these arguments or this data. Fix the input.
class InvalidInputError : public LakeletError {
  using LakeletError::LakeletError;
};
class DeltaError : public InvalidInputError {
  using InvalidInputError::InvalidInputError;
};
class CheckError : public InvalidInputError {
  using InvalidInputError::InvalidInputError;
};
/// A row has a primary key that is taken, or a NULL where none is allowed.
class ConstraintError : public InvalidInputError {
  using InvalidInputError::InvalidInputError;
};
class LateRowError : public InvalidInputError {
  using InvalidInputError::InvalidInputError;
};
class LimitError : public InvalidInputError {
  using InvalidInputError::InvalidInputError;
};

/// Something that the call names does not exist. Fix the name, or wait for it to be created.
class NotFoundError : public LakeletError {
  using LakeletError::LakeletError;
};
class MissingSourceAsset : public NotFoundError {
  using NotFoundError::NotFoundError;
};

/// Another writer got in between. Retry the call.
class ConflictError : public LakeletError {
  using LakeletError::LakeletError;
};
class ConcurrentWriteError : public ConflictError {
  using ConflictError::ConflictError;
};

/// The commit may or may not have happened. Every file that it wrote is kept.
class AmbiguousCommitError : public LakeletError {
 public:
  AmbiguousCommitError(const std::string& message, std::string hint, std::string receipt)
      : LakeletError(message, std::move(hint)), receipt_(std::move(receipt)) {}

  const std::string& receipt() const { return receipt_; }

 private:
  std::string receipt_;
};

/// The storage failed, or holds damaged data. After any of these three, repair the storage.
class StorageError : public LakeletError {
  using LakeletError::LakeletError;
};
class CorruptDataError : public LakeletError {
  using LakeletError::LakeletError;
};
class GarbageCollectionAborted : public LakeletError {
  using LakeletError::LakeletError;
};

/// This release cannot do what was asked. Do it another way, or upgrade.
class UnsupportedError : public LakeletError {
  using LakeletError::LakeletError;
};

/// `Options::should_cancel` stopped the call. What it had not committed is gone.
class CancelledError : public LakeletError {
  using LakeletError::LakeletError;
};

}  // namespace lakelet
