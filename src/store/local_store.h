// An object store in a local folder: one file for each object.
#pragma once

#include <filesystem>
#include <mutex>
#include <set>

#include "base/environment.h"
#include "store/file.h"
#include "store/object_store.h"

namespace lakelet {

class LocalStore final : public ObjectStore {
 public:
  /// Creates nothing until the first write. `tmp_prefix` starts the keys of temporary objects in a folder that other
  /// tools manage too. Those tools may delete its subfolders, which are then made again.
  LocalStore(const std::filesystem::path& root, Environment environment,
             const std::optional<std::string>& tmp_prefix = {});

  std::unique_ptr<ObjectReader> open(const std::string& key) override;
  std::unique_ptr<ObjectWriter> put(const std::string& key) override;
  PutOutcome put_if_absent(const std::string& key, ByteView bytes) override;
  void confirm(const std::string& key) override;
  void replace(const std::string& key, ByteView bytes) override;
  std::vector<ListedObject> list(const std::string& folder) override;
  void remove(const std::string& key) override;
  std::string address(const std::string& key) const override;

 private:
  std::string path_of(const std::string& key) const;
  std::vector<ListedObject> list_once(const std::string& folder, bool& has_lost_one) const;
  File create_file(const std::string& path);
  void prepare_folder_of(const std::string& path);

  std::string root_;
  Environment environment_;
  std::string tmp_prefix_;
  bool remakes_folders_;
  std::mutex mutex_;
  std::set<std::string> durable_folders_;
};

}  // namespace lakelet
