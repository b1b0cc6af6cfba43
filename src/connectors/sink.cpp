#include "lakelet/sink.h"

#include <fmt/format.h>

#include "base/json_numbers.h"
#include "lakelet/error.h"

namespace lakelet {

std::string Contract::to_json() const {
  Json json{{"epoch", epoch.versions}, {"plan", plan},       {"table_ids", table_ids},
            {"app_id", app_id},        {"view_id", view_id}, {"view_version", view_version}};
  if (epoch.time) json["time"] = epoch.time->time_since_epoch().count();
  return json.dump();
}

Contract Contract::from_json(const std::string& text) {
  try {
    const Json json = parse_json(text, "a sink's contract");
    if (has_fraction(json))
      throw InvalidInputError("that is not a sink's contract: a version is not whole", "pass what to_json gave");
    Contract contract{{json.at("epoch")}, json.at("plan"),           json.at("table_ids"),
                      json.at("app_id"),  json.value("view_id", ""), json.value("view_version", Version{0})};
    if (json.contains("time")) {
      contract.epoch.time = Timestamp(std::chrono::microseconds(json.at("time").get<std::int64_t>()));
    }
    return contract;
  } catch (const Json::exception& error) {
    throw InvalidInputError(fmt::format("that is not a sink's contract: {}", error.what()),
                            "pass what to_json gave, whole");
  }
}

std::string to_string(SinkAction action) {
  if (action == SinkAction::overwrite) return "overwrite";
  return action == SinkAction::change ? "change" : "already committed";
}

Sink::Sink(std::string name, SinkOptions options)
    : name_(std::move(name)),
      app_id_(std::move(options.app_id).value_or("lakelet:" + name_)),
      location_(std::move(options.location).value_or(name_)),
      reproducible_(options.reproducible) {
  if (name_.empty()) throw InvalidInputError("a sink has an empty name", "give it one");
}

std::optional<Contract> Sink::contract(std::optional<OutsideVersion> version) {
  if (version) throw InvalidInputError(fmt::format("the sink {} keeps no history", name_), "leave the version out");
  return remembered_;
}

}  // namespace lakelet
