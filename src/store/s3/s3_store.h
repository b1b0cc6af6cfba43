// An object store under one prefix of a bucket.
#pragma once

#include <unordered_map>

#include "store/s3/address.h"
#include "store/s3/reader.h"

namespace lakelet {

/// Before its first write, it makes sure that the store honours If-None-Match.
class S3Store final : public ObjectStore {
 public:
  /// Sends nothing. An object that it writes only to try the store out has a key that starts with `tmp_prefix`.
  S3Store(std::shared_ptr<S3ReadContext> context, S3Address root, std::string tmp_prefix)
      : context_(std::move(context)),
        bucket_(*context_->bucket),
        root_(std::move(root)),
        tmp_prefix_(std::move(tmp_prefix)) {}

  std::unique_ptr<ObjectReader> open(const std::string& key) override;
  std::unique_ptr<ObjectReader> open_cached(const std::string& key) override;
  bool is_remote() const override { return true; }
  void prefetch(const std::vector<ObjectRange>& ranges) override;
  bool holds_any(const std::vector<std::string>& keys) override;
  std::unique_ptr<ObjectWriter> put(const std::string& key) override;
  PutOutcome put_if_absent(const std::string& key, ByteView bytes) override;
  /// An object that S3 shows is durable already.
  void confirm(const std::string& /*key*/) override {}
  void replace(const std::string& key, ByteView bytes) override;
  std::vector<ListedObject> list(const std::string& folder) override;
  void remove(const std::string& key) override;
  std::string address(const std::string& key) const override;

 private:
  class CommittedReader;
  class Writer;

  std::string key_in_bucket(const std::string& key) const;
  std::string key_to_write(const std::string& key);
  std::optional<ObjectVersion> known_version(const std::string& bucket_key);
  /// Like `known_version`, but it asks the store if need be. None if there is no such object.
  std::optional<ObjectVersion> find_version(const std::string& bucket_key);
  /// Remembers the object's version, and returns whether it differs from the one known so far.
  bool learn(const std::string& bucket_key, const ObjectVersion& version);
  void keep_copy(const std::string& bucket_key, const ObjectVersion& version, ByteView bytes);
  void forget(const std::string& bucket_key);

  std::shared_ptr<S3ReadContext> context_;
  S3Bucket& bucket_;
  S3Address root_;
  std::string tmp_prefix_;
  std::mutex mutex_;
  /// The versions that this process has seen. Only those are looked for in the cache, so nothing that an earlier lake
  /// in the same place left there can answer.
  std::unordered_map<std::string, ObjectVersion> versions_;
};

}  // namespace lakelet
