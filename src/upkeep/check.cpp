#include "upkeep/check.h"

#include "catalog/retention/floor.h"
#include "catalog/retention/stub_packs.h"
#include "columnar/packed_file.h"
#include "index/run_cursor.h"
#include "table/blobs.h"
#include "table/row_ids.h"
#include "upkeep/reachable.h"

namespace lakelet {
namespace {

constexpr std::size_t piece_bytes = 1 << 20;

class LakeCheck final : private Reachable::Visitor {
 public:
  explicit LakeCheck(Session& session) : workspace_(session.workspace()), log_(session.database().log()) {
    workspace_.staging.uses_cache = false;
  }

  std::set<std::string> run(const LakeState& lake) {
    for (const ListedObject& object : log_.store().list(checkpoint_folder)) {
      const std::optional<Version> version = parse_version_name(object.name);
      if (version && *version >= lake.retained_from) noting([&] { log_.read_checkpoint(*version); });
    }
    for (const ListedObject& object : log_.store().list(stub_folder)) {
      if (parse_version_name(object.name))
        noting([&] { read_record(log_.store(), fmt::format("{}/{}", stub_folder, object.name)); });
    }
    if (const Version floor = log_.floor(); floor != 0) noting([&] { read_floor_stubs(log_.store(), floor); });
    noting([&] { read_record(log_.store(), commit_key(lake.retained_from)); });
    if (lake.retained_from != 0 && !log_.store().open(checkpoint_key(lake.retained_from))) {
      problems_.insert(log_.store().address(checkpoint_key(lake.retained_from)) + " is damaged: it is missing");
    }
    const std::size_t known = problems_.size();
    noting([&] { Reachable(workspace_, log_, *this, lake.retained_from, lake.version).advance_to(lake.version); });
    if (problems_.size() == known) noting([&] { count_rows(lake); });
    return std::move(problems_);
  }

 private:
  void noting(const std::function<void()>& work) {
    try {
      work();
    } catch (const CorruptDataError& error) {
      problems_.insert(error.what());
    } catch (const NotFoundError& error) {
      problems_.insert(error.what());
    }
  }

  bool is_new(const Extent& extent) {
    workspace_.cancellation.check();
    return seen_.emplace(extent.key, extent.offset).second;
  }

  void visit(const CheckedFile& file, FragmentFormat format) override {
    if (!is_new(file.data)) return;
    noting([&] {
      if (format == FragmentFormat::packed) return check_packed(workspace_.staging, file);
      CheckedFileReader reader(workspace_.staging, no_cache_, file);
      for (std::uint64_t offset = 0; offset < reader.size_bytes(); offset += piece_bytes) {
        workspace_.cancellation.check();
        reader.read(offset, std::min<std::uint64_t>(piece_bytes, reader.size_bytes() - offset), piece_.data());
      }
    });
  }

  void visit(const RunPtr& run) override {
    for (const Segment& segment : run->segments) {
      if (!is_new(segment.extent)) continue;
      Run whole{{segment}};
      whole.segments[0].floor.clear();
      RunCursor cursor(std::make_shared<const Run>(std::move(whole)), workspace_.staging, no_cache_,
                       workspace_.cancellation);
      noting([&] {
        for (cursor.seek({}); cursor.valid();) cursor.next();
        const BlockPointer& filter = segment.filter;
        if (filter.size_bytes != 0)
          workspace_.staging.open(segment.extent).read(filter.offset, filter.size_bytes, filter.checksum);
      });
    }
  }

  void visit(const CheckedExtent& extent) override {
    if (is_new(extent.extent)) noting([&] { workspace_.staging.read(extent); });
  }

  void visit(const Blob& blob) override {
    if (!is_new({blob.blob_key})) return;
    noting([&] {
      for (BlobReader reader(log_.store(), blob); reader.read(piece_.data(), piece_bytes) != 0;)
        workspace_.cancellation.check();
    });
  }

  void read_rows(const std::function<void()>& scan) override { noting(scan); }

  void count_rows(const LakeState& lake) {
    for (const auto& [ref_name, ref] : lake.refs) {
      for (const auto& [name, relation] : ref.head->relations) {
        const std::uint64_t rows = live_row_ids(workspace_, *relation.table).size();
        if (rows == relation.table->row_count) continue;
        problems_.insert(fmt::format("{} on {} has {} rows, but its metadata says {}", name, ref_name, rows,
                                     relation.table->row_count));
      }
    }
  }

  Workspace& workspace_;
  Log& log_;
  Cache no_cache_{0};
  Bytes piece_ = Bytes(piece_bytes, '\0');
  std::set<std::pair<std::string, std::uint64_t>> seen_;
  std::set<std::string> problems_;
};

}  // namespace

std::vector<std::string> check_lake(Session& session) {
  Log& log = session.database().log();
  if (!log.exists()) return {};
  LakePtr lake = log.latest();
  std::set<std::string> problems = LakeCheck(session).run(*lake);
  bool is_first = true;
  // A file that was collected while it was being looked for is no problem, and is not looked for again.
  // Dead state goes without a fence, and a record that is trimmed meanwhile cannot be read on to its end.
  while (!problems.empty() && (log.latest()->version != lake->version || std::exchange(is_first, false))) {
    lake = log.latest();
    const std::set<std::string> again = LakeCheck(session).run(*lake);
    if (std::erase_if(problems, [&](const std::string& problem) { return !again.contains(problem); }) == 0) break;
  }
  return {problems.begin(), problems.end()};
}

}  // namespace lakelet
