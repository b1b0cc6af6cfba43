#include "python/streams.h"

#include "lakelet/error.h"
#include "python/gil.h"

namespace lakelet::python {
namespace {

constexpr const char* stream_name = "arrow_array_stream";

/// A capsule with a blank Arrow structure. Unless a consumer takes its contents, they are released with it.
template <class Structure>
nb::capsule blank_capsule(const char* name) {
  return {new Structure{}, name, [](void* pointer) noexcept {
            const std::unique_ptr<Structure> structure(static_cast<Structure*>(pointer));
            if (structure->release != nullptr) clean_up_without_gil([&] { structure->release(structure.get()); });
          }};
}

/// Raises the stream's failure as the Lakelet error that it was; PyArrow would make an OSError of it.
void check(int status, ArrowArrayStream* stream) {
  if (status == 0) return;
  const char* text = stream->get_last_error(stream);
  const nb::object error = nb::module_::import_("lakelet.errors").attr("_from_stream")(to_text(text ? text : ""));
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

nb::capsule read_schema(ArrowStream& stream) {
  nb::capsule capsule = blank_capsule<ArrowSchema>("arrow_schema");
  auto* schema = static_cast<ArrowSchema*>(capsule.data());
  check(without_gil([&] { return stream.get()->get_schema(stream.get(), schema); }), stream.get());
  return capsule;
}

std::optional<nb::capsule> read_batch(ArrowStream& stream) {
  nb::capsule capsule = blank_capsule<ArrowArray>("arrow_array");
  auto* batch = static_cast<ArrowArray*>(capsule.data());
  check(without_gil([&] { return stream.get()->get_next(stream.get(), batch); }), stream.get());
  if (batch->release == nullptr) return std::nullopt;
  return capsule;
}

}  // namespace

ArrowStream take_stream(const std::optional<nb::capsule>& capsule) {
  if (!capsule) return {};
  auto* stream = static_cast<ArrowArrayStream*>(capsule->data(stream_name));
  if (stream->release == nullptr) throw InvalidInputError("the data's stream was already read", "pass a new stream");
  return ArrowStream(stream);
}

SqlInputs take_inputs(const std::optional<nb::capsule>& params, const std::map<std::string, nb::capsule>& tables) {
  SqlInputs inputs{.params = take_stream(params)};
  for (const auto& [name, data] : tables) inputs.tables.emplace(name, take_stream(data));
  return inputs;
}

nb::capsule to_capsule(ArrowStream stream) {
  nb::capsule capsule = blank_capsule<ArrowArrayStream>(stream_name);
  std::move(stream).export_to(static_cast<ArrowArrayStream*>(capsule.data()));
  return capsule;
}

void bind_streams(nb::module_& module) {
  nb::class_<ArrowStream>(module, "Reader").def("schema", &read_schema).def("next_batch", &read_batch);
  module.def("read", [](const nb::capsule& stream) { return hold(take_stream(stream)); });
}

}  // namespace lakelet::python
