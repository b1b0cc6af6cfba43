// Where a Parquet sink's file is: at a local path, or on S3.
#pragma once

#include "store/object_store.h"

namespace lakelet {

class SinkPlace {
 public:
  /// One try at taking the file's place. One that is dropped changes nothing.
  class Replacement {
   public:
    virtual ~Replacement() = default;

    /// What it replaces. Null if there is no file.
    virtual std::shared_ptr<const ObjectReader> current() const = 0;
    /// The local file to write the new bytes to.
    virtual std::string path() const = 0;
    /// Atomic, and durable once `created`. `exists` if the file is no longer `current`.
    virtual PutOutcome commit() = 0;
  };

  /// Touches nothing. InvalidInputError if no file can be there.
  static std::shared_ptr<SinkPlace> at(const std::string& path);
  virtual ~SinkPlace() = default;

  virtual std::string address() const = 0;
  virtual void use_storage_options(const StorageOptions& /*options*/) {}
  /// Null if there is no file.
  virtual std::shared_ptr<const ObjectReader> open() const = 0;
  virtual std::unique_ptr<Replacement> replace() = 0;
};

}  // namespace lakelet
