#include "query/withheld_time.h"

#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "catalog/names.h"

namespace lakelet {
namespace {

constexpr const char* state_name = "lakelet_withheld_time";

struct Requests final : duckdb::ClientContextState {
  bool has_any = false;
};

}  // namespace

void guard_time_functions(duckdb::DatabaseInstance& instance) {
  duckdb::ExtensionLoader loader(instance, catalog_name);
  for (const char* name : {"now", "get_current_timestamp", "transaction_timestamp", "today", "current_date",
                           "get_current_time", "current_localtime", "current_localtimestamp", "age"}) {
    for (duckdb::ScalarFunction& overload : loader.GetFunction(name).functions.functions) {
      if (overload.arguments.size() > 1) continue;  // The age of one time at another needs no clock.
      overload.SetFunctionCallback(
          [call = overload.GetFunctionCallback()](DataChunk& arguments, duckdb::ExpressionState& state, Vector& out) {
            ask_for_time(state.GetContext());
            call(arguments, state, out);
          });
    }
  }
}

void ask_for_time(ClientContext& context) {
  const auto requests = context.registered_state->Get<Requests>(state_name);
  if (!requests) return;
  requests->has_any = true;
  throw duckdb::BinderException("the time is not known while a view is planned");
}

WithheldTime::WithheldTime(ClientContext& context) : context_(context) {
  context.registered_state->Insert(state_name, duckdb::make_shared_ptr<Requests>());
}

WithheldTime::~WithheldTime() { context_.registered_state->Remove(state_name); }

bool WithheldTime::was_asked_for() const { return context_.registered_state->Get<Requests>(state_name)->has_any; }

}  // namespace lakelet
