// Binds a Table's calls about blobs.
#include "lakelet/error.h"
#include "lakelet/table.h"
#include "python/bindings.h"
#include "python/gil.h"

namespace lakelet::python {
namespace {

/// `read(size)` gives up to that many bytes, or None to give up.
std::shared_ptr<Blob> write_blob(const Table& table, const std::string& media_type, std::uint64_t max_bytes,
                                 const nb::callable& read) {
  const auto source = [&](char* buffer, std::size_t size) {
    const nb::gil_scoped_acquire gil;
    const nb::object piece = read(size);
    if (piece.is_none()) throw CancelledError("the blob's stream failed", "nothing was stored");
    const auto bytes = nb::cast<nb::bytes>(piece);
    return std::string_view(bytes.c_str(), bytes.size()).copy(buffer, size);
  };
  return hold(without_gil([&] { return table.write_blob(media_type, max_bytes, source); }));
}

std::shared_ptr<BlobStream> read_blob(const Table& table, const Blob& blob, std::uint64_t start, std::uint64_t end) {
  return hold(without_gil([&] { return table.read_blob(blob, ByteRange{start, end}); }));
}

nb::bytes read_some(BlobStream& stream, std::size_t size) {
  std::string buffer(size, '\0');
  return nb::bytes(buffer.data(), without_gil([&] { return stream.read(buffer.data(), size); }));
}

}  // namespace

void bind_blobs(nb::module_& module) {
  nb::class_<Blob>(module, "Blob")
      .def(nb::init<std::string, std::uint64_t, std::string, std::string>())
      .def_ro("blob_key", &Blob::blob_key)
      .def_ro("size", &Blob::size)
      .def_ro("media_type", &Blob::media_type)
      .def_ro("digest", &Blob::digest);
  nb::class_<BlobStream>(module, "BlobStream").def("read", &read_some);
  module.def("write_blob", &write_blob);
  module.def("stat_blob", unlocked(&Table::stat_blob));
  module.def("read_blob", &read_blob);
}

}  // namespace lakelet::python
