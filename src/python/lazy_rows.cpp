#include "python/lazy_rows.h"

#include "lakelet/stream_types.h"
#include "python/callbacks.h"
#include "python/gil.h"
#include "python/streams.h"

namespace lakelet::python {
namespace {

struct NativeRows {
  std::shared_ptr<void> owner;
  LazyRows open;
};

/// Arrow's interface would hand on only the text of a Python exception, so the Python side also puts it in a list.
struct WatchedStream {
  ArrowStream rows;
  SharedObject failures;

  static WatchedStream& of(ArrowArrayStream* stream) { return *static_cast<WatchedStream*>(stream->private_data); }

  int checked(int status) const {
    if (status == 0) return 0;
    with_gil([&] {
      for (const nb::handle failure : failures.get()) throw_into_engine(failure);
    });
    return status;
  }
};

ArrowStream open_watched(nb::handle rows) {
  const nb::object opened = call_python("lakelet.connectors.rows", "open_for_engine", rows);
  ArrowArrayStream stream{
      .get_schema =
          [](ArrowArrayStream* self, ArrowSchema* out) {
            ArrowArrayStream* inner = WatchedStream::of(self).rows.get();
            return WatchedStream::of(self).checked(inner->get_schema(inner, out));
          },
      .get_next =
          [](ArrowArrayStream* self, ArrowArray* out) {
            ArrowArrayStream* inner = WatchedStream::of(self).rows.get();
            return WatchedStream::of(self).checked(inner->get_next(inner, out));
          },
      .get_last_error =
          [](ArrowArrayStream* self) {
            ArrowArrayStream* inner = WatchedStream::of(self).rows.get();
            return inner->get_last_error(inner);
          },
      .release =
          [](ArrowArrayStream* self) {
            const std::unique_ptr<WatchedStream> watched(&WatchedStream::of(self));
            self->release = nullptr;
          },
      .private_data = new WatchedStream{take_stream(nb::cast<nb::capsule>(opened[0])), SharedObject(opened[1])},
  };
  return ArrowStream(&stream);
}

}  // namespace

nb::object to_python(const LazyRows& rows, std::shared_ptr<void> owner) {
  return rows ? nb::cast(hold(NativeRows{std::move(owner), rows})) : nb::none();
}

LazyRows to_lazy_rows(nb::handle rows) {
  if (rows.is_none()) return {};
  if (nb::isinstance<NativeRows>(rows)) return [native = nb::cast<NativeRows>(rows)] { return native.open(); };
  return [shared = SharedObject(rows)] { return with_gil([&] { return open_watched(shared.get()); }); };
}

void bind_lazy_rows(nb::module_& module) {
  nb::class_<NativeRows>(module, "Rows").def("open", [](const NativeRows& rows) {
    return to_capsule(without_gil(rows.open));
  });
  module.def("empty_stream", [](const std::vector<Column>& columns, bool exact) {
    return to_capsule(
        without_gil([&] { return empty_stream(columns, exact ? ArrowTypes::exact : ArrowTypes::plain); }));
  });
  module.def("stream_columns", [](const nb::capsule& data) {
    ArrowStream rows = take_stream(data);
    return without_gil([&] { return stream_columns(std::move(rows)); });
  });
  module.def("with_plain_types", [](const nb::capsule& data) {
    ArrowStream rows = take_stream(data);
    return to_capsule(without_gil([&] { return with_plain_types(std::move(rows)); }));
  });
}

}  // namespace lakelet::python
