// One process's way to the simulated lake. The real local store does the work.
#pragma once

#include "base/errors.h"
#include "catalog/log.h"
#include "catalog/retention/floor.h"
#include "simulation/world.h"
#include "store/local_store.h"

namespace lakelet::simulation {

class SimulatedStore final : public ObjectStore {
 public:
  SimulatedStore(World& world, std::shared_ptr<Process> process, const Environment& environment)
      : world_(world), process_(std::move(process)), store_(std::make_shared<LocalStore>(world.root(), environment)) {}

  std::unique_ptr<ObjectReader> open(const std::string& key) override {
    request(key);
    std::unique_ptr<ObjectReader> object = store_->open(key);
    if (object && std::exchange(unrecognised_, "") == key) return as_anothers(key, *object);
    return object ? std::make_unique<Reader>(*this, key, std::move(object), false) : nullptr;
  }

  std::unique_ptr<ObjectReader> open_cached(const std::string& key) override {
    request(key);
    std::unique_ptr<ObjectReader> object = store_->open(key);
    return object ? std::make_unique<Reader>(*this, key, std::move(object), true) : nullptr;
  }

  std::unique_ptr<ObjectWriter> put(const std::string& key) override {
    if (world_.is_remote) return std::make_unique<Upload>(*this, key);
    request(key);
    world_.written_at[key] = world_.now();
    return store_->put(key);
  }

  PutOutcome put_if_absent(const std::string& key, ByteView bytes) override {
    has_just_put_ = version_of_record(key).has_value();
    if (has_just_put_) world_.dawdle(*process_);
    const auto outcome = std::make_shared<PutOutcome>();
    const bool has_reply = write(key, [store = store_, key, held = without_fence(bytes), outcome] {
      *outcome = store->put_if_absent(key, held);
    });
    if (has_reply) return *outcome;
    if (world_.sabotage == Sabotage::read_back) unrecognised_ = key;
    // A second try meets the first.
    return store_->open(key) && world_.chance.one_in(2) ? PutOutcome::exists : PutOutcome::unknown;
  }

  void confirm(const std::string& key) override {
    request(key);
    if (!world_.is_remote) store_->confirm(key);
  }

  void replace(const std::string& key, ByteView bytes) override {
    if (key == "leases/upkeep") ++process_->rounds, ++world_.collections_begun;
    if (version_of_record(key) && bytes.find(R"("state_tail":)") != ByteView::npos) ++world_.trimmed_records;
    if (!write(key, [store = store_, key, held = Bytes(bytes)] { store->replace(key, held); })) fail(key);
  }

  std::vector<ListedObject> list(const std::string& folder) override {
    request(folder);
    if (folder == floor_folder &&
        world_.sabotage == (std::exchange(has_just_put_, false) ? Sabotage::writers_floor : Sabotage::readers_floor)) {
      return {};
    }
    std::vector<ListedObject> objects = store_->list(folder);
    for (ListedObject& object : objects) {
      object.written_at = world_.written_at.try_emplace(folder + "/" + object.name, world_.now()).first->second;
    }
    return objects;
  }

  void remove(const std::string& key) override {
    if (!write(key, [store = store_, key] { store->remove(key); })) fail(key);
  }

  std::string address(const std::string& key) const override { return "lake/" + key; }

 private:
  /// Unlike an open file, a remote object cannot be read once it is deleted or replaced. One that a commit names is
  /// followed to its new version, as the S3 store does.
  class Reader final : public ObjectReader {
   public:
    Reader(SimulatedStore& store, std::string key, std::unique_ptr<ObjectReader> object, bool follows)
        : store_(store), key_(std::move(key)), object_(std::move(object)), follows_(follows) {}

    std::uint64_t size_bytes() const override { return object_->size_bytes(); }
    void read(std::uint64_t offset, std::size_t size_bytes, char* out) const override {
      // The request that finds an object brings its start.
      if (store_.world_.is_remote && offset + size_bytes > 4096) {
        store_.request(key_);
        const std::unique_ptr<ObjectReader> now = store_.store_->open(key_);
        if (now && follows_) return now->read(offset, size_bytes, out);
        if (!now || now->size_bytes() != object_->size_bytes()) throw_damaged(store_.address(key_), "it is missing");
      }
      object_->read(offset, size_bytes, out);
    }

   private:
    SimulatedStore& store_;
    std::string key_;
    std::unique_ptr<ObjectReader> object_;
    bool follows_;
  };

  class Upload final : public ObjectWriter {
   public:
    Upload(SimulatedStore& store, std::string key) : store_(store), key_(std::move(key)) {}

    void append(ByteView bytes) override { bytes_.append(bytes); }
    void finish() override { store_.replace(key_, bytes_); }

   private:
    SimulatedStore& store_;
    std::string key_;
    Bytes bytes_;
  };

  [[noreturn]] static void fail(const std::string& key) { throw StorageError("cannot reach " + key, "injected"); }

  void request(const std::string& key) {
    if (!world_.step(*process_) || world_.fails(*process_)) fail(key);
  }

  /// False if no reply came. The effect has then happened, or will later, or never.
  bool write(const std::string& key, const std::function<void()>& effect) {
    request(key);
    const auto stamped = [&world = world_, key, effect] {
      world.written_at[key] = world.now();
      effect();
    };
    if (!world_.is_remote || !world_.fails(*process_)) {
      stamped();
      return world_.step(*process_);
    }
    if (world_.chance.one_in(2)) {
      stamped();
    } else if (!world_.chance.one_in(3)) {
      world_.delay(stamped);
    }
    return false;
  }

  /// The same record with another write id, so that reading it back tells its writer nothing.
  std::unique_ptr<ObjectReader> as_anothers(const std::string& key, const ObjectReader& object) {
    Record record = read_record(*store_, key).value();
    record.write_id.assign(32, '0');
    auto file = std::make_unique<File>(File::create_temporary());
    file->append(start_record(record).view());
    Bytes payload(object.size_bytes() - record.payload_offset, '\0');
    object.read(record.payload_offset, payload.size(), payload.data());
    file->append(payload);
    return file;
  }

  Bytes without_fence(ByteView bytes) const {
    constexpr std::size_t header_bytes = 40;
    if (world_.sabotage != Sabotage::fence || bytes.find(R"("fenced":)") == ByteView::npos) return Bytes(bytes);
    Record record{"", to_hex(bytes.substr(header_bytes - 16, 16)), Json::parse(bytes.substr(header_bytes))};
    record.metadata["fenced"].clear();
    return Bytes(start_record(record).view());
  }

  World& world_;
  std::shared_ptr<Process> process_;
  std::shared_ptr<LocalStore> store_;
  std::string unrecognised_;
  /// Whether the next look at the floor is the one that follows a commit's put.
  bool has_just_put_ = false;
};

}  // namespace lakelet::simulation
