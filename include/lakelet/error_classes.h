// Names the classes below LakeletError, for a binding that must carry an error into another language.
#pragma once

#include <type_traits>

#include "lakelet/error.h"

namespace lakelet {

/// Calls `visit(std::type_identity<Error>(), name)`. Each class comes before the one that it derives from.
template <class Visit>
void for_each_error_class(Visit visit) {
  visit(std::type_identity<DeltaError>(), "DeltaError");
  visit(std::type_identity<CheckError>(), "CheckError");
  visit(std::type_identity<ConstraintError>(), "ConstraintError");
  visit(std::type_identity<LateRowError>(), "LateRowError");
  visit(std::type_identity<LimitError>(), "LimitError");
  visit(std::type_identity<InvalidInputError>(), "InvalidInputError");
  visit(std::type_identity<MissingSourceAsset>(), "MissingSourceAsset");
  visit(std::type_identity<NotFoundError>(), "NotFoundError");
  visit(std::type_identity<ConcurrentWriteError>(), "ConcurrentWriteError");
  visit(std::type_identity<ConflictError>(), "ConflictError");
  visit(std::type_identity<AmbiguousCommitError>(), "AmbiguousCommitError");
  visit(std::type_identity<StorageError>(), "StorageError");
  visit(std::type_identity<CorruptDataError>(), "CorruptDataError");
  visit(std::type_identity<GarbageCollectionAborted>(), "GarbageCollectionAborted");
  visit(std::type_identity<UnsupportedError>(), "UnsupportedError");
  visit(std::type_identity<CancelledError>(), "CancelledError");
}

/// Returns the name of the narrowest of those classes that the error has.
inline const char* class_name(const LakeletError& error) {
  const char* found = nullptr;
  for_each_error_class([&]<class Error>(std::type_identity<Error>, const char* name) {
    if (found == nullptr && dynamic_cast<const Error*>(&error) != nullptr) found = name;
  });
  return found != nullptr ? found : "LakeletError";
}

}  // namespace lakelet
