#include "store/s3/bucket.h"

#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "base/concurrency/call_scope.h"
#include "lakelet/error.h"
#include "store/s3/address.h"

namespace lakelet {
namespace {

constexpr int bad_request = 400;
constexpr int forbidden = 403;
constexpr int not_found = 404;
constexpr int precondition_failed = 412;
constexpr int range_not_satisfiable = 416;
constexpr int not_implemented = 501;

// 409 is two conditional writes meeting. The SDK learns the server's time from a refusal for skew.
bool is_transient(const S3Reply& reply) {
  return reply.is_inconclusive() || reply.status == 408 || reply.status == 409 || reply.status == 429 ||
         reply.code == "RequestTimeout" || reply.code == "BadDigest" || reply.code == "IncompleteBody" ||
         reply.code == "RequestTimeTooSkewed";
}

/// A reply to HEAD has no code. Any other 404 must be S3's own, and not that of a proxy or of some other server.
bool is_missing(const S3Request& request, const S3Reply& reply) {
  return reply.status == not_found && (reply.code == "NoSuchKey" || request.action == S3Action::head);
}

bool is_whole(const S3Request& request, const S3Reply& reply) {
  const std::uint64_t end = std::min(request.offset + request.size_bytes, reply.version.size_bytes);
  return reply.body_offset <= request.offset && reply.body_offset + reply.body.size() >= end;
}

bool stores(S3Action action) {
  return action == S3Action::put || action == S3Action::put_part || action == S3Action::finish_upload;
}

/// The end of an upload has its status before its outcome, and a gateway may answer anything with a page of its own.
bool shows_its_effect(const S3Request& request, const S3Reply& reply) {
  if (request.action == S3Action::start_upload) return !reply.upload_id.empty();
  return !stores(request.action) || !reply.version.etag.empty();
}

bool is_denied(const S3Reply& reply) { return reply.status == forbidden && reply.code == "AccessDenied"; }

/// Sleeps, and returns false if the call gave up meanwhile.
bool pause(std::chrono::microseconds time) {
  using Clock = std::chrono::steady_clock;
  for (const Clock::time_point end = Clock::now() + time; Clock::now() < end;) {
    if (CallScope::must_give_up()) return false;
    std::this_thread::sleep_for(std::min<Clock::duration>(end - Clock::now(), poll_interval));
  }
  return true;
}

const char* verb_of(S3Action action) {
  if (action == S3Action::get || action == S3Action::head) return "read";
  if (action == S3Action::list) return "list";
  return action == S3Action::remove ? "delete" : "write";
}

const char* hint_for(const S3Request& request, const S3Reply& reply) {
  if (reply.code == "InvalidObjectState") return "restore the object from its archive storage class";
  if (reply.code == "RequestTimeTooSkewed") return "set this machine's clock";
  if (reply.code == "NoCredentials") return profile_hint;
  if (reply.code == "ExpiredToken") return "renew the credentials";
  if (is_denied(reply) && (request.action == S3Action::start_upload || request.action == S3Action::put_part)) {
    return "allow s3:PutObject; the parts of an upload can have no condition, so a policy that demands one must exempt "
           "them by s3:ObjectCreationOperation";
  }
  if (is_denied(reply) && request.action == S3Action::put && !request.if_match.empty()) {
    return "allow s3:PutObject and s3:GetObject; this replaces an object, so a policy that demands conditional writes "
           "must accept If-Match as well as If-None-Match";
  }
  if (reply.status == forbidden) {
    return "check the credentials, and that they allow s3:ListBucket, s3:GetObject and, to write, s3:PutObject, "
           "s3:DeleteObject and s3:AbortMultipartUpload";
  }
  if (reply.status == 0) return "check the network and the endpoint, and try again";
  return is_transient(reply) ? "the store is busy or failing; try again"
                             : "check the address, the endpoint and the region";
}

}  // namespace

S3Bucket::S3Bucket(std::string name, StorageOptions options, Environment environment, Connect connect)
    : name_(std::move(name)),
      environment_(std::move(environment)),
      connect_(std::move(connect)),
      options_(std::move(options)) {}

S3Bucket::~S3Bucket() { drop_link(); }

void S3Bucket::drop_link() {
  // Closing a parent's connections would say goodbye on its behalf, so a forked child keeps them for ever.
  if (link_ && link_->process != getpid()) std::ignore = new std::shared_ptr<const Link>(link_);
  link_.reset();
}

void S3Bucket::use_options(const StorageOptions& options) {
  const std::scoped_lock lock(mutex_);
  if (options == options_) return;
  options_ = options;
  honours_absence_ = honours_etags_ = demands_conditions_ = skips_cleaning_up_ = false;
  drop_link();
}

std::shared_ptr<const S3Bucket::Link> S3Bucket::link(const std::string& region) {
  const std::scoped_lock lock(mutex_);
  if (link_ && link_->process == getpid() && (region.empty() || region == link_->settings.region)) return link_;
  drop_link();
  S3Settings settings = S3Settings::read(options_);
  if (!region.empty()) settings.region = region;
  link_ = std::make_shared<const Link>(Link{settings, connect_(name_, settings), getpid()});
  return link_;
}

std::string S3Bucket::address(const std::string& key) const { return S3Address{name_, key}.to_string(); }

std::uint64_t S3Bucket::upload_part_bytes() { return link()->settings.upload_part_bytes; }

S3Attempt S3Bucket::exchange(const S3Request& request) {
  const bool is_cleaning_up = CleanUpScope::is_open();
  if (is_cleaning_up && skips_cleaning_up_) return {cancelled_reply(), false, true};
  S3Attempt outcome = try_repeatedly(request);
  if (outcome.reply.status != 0) skips_cleaning_up_ = false;
  if (is_cleaning_up && was_cancelled(outcome.reply)) skips_cleaning_up_ = true;
  return outcome;
}

S3Attempt S3Bucket::try_repeatedly(const S3Request& request) {
  constexpr std::uint64_t longest_pause_microseconds = 5'000'000;
  std::uint64_t pause_microseconds = 50'000;
  S3Attempt all{.reply = cancelled_reply(), .sent_nothing = true};
  S3Reply& reply = all.reply;
  std::shared_ptr<const Link> used = link();
  const auto try_once = [&] {
    // A cancelled call may still read and delete, but a commit that it began now could only end in doubt.
    const bool stops = stores(request.action) ? CallScope::is_cancelled() : CallScope::must_give_up();
    S3Attempt one = stops ? S3Attempt{cancelled_reply(), false, true} : send_once(used->client, request);
    all = {std::move(one.reply), all.is_in_doubt || one.is_in_doubt, all.sent_nothing && one.sent_nothing};
  };
  for (unsigned attempt = 1;; ++attempt) {
    try_once();
    const bool is_elsewhere = reply.status / 100 == 3 || reply.status == bad_request;
    if (is_elsewhere && !reply.region.empty() && reply.region != used->settings.region) {
      used = link(reply.region);
      try_once();
    }
    if (request.action == S3Action::get && reply.succeeded() && !is_whole(request, reply)) {
      reply = {.message = "the reply lacks some of the bytes that were asked for"};
    }
    if (reply.succeeded() && !shows_its_effect(request, reply)) {
      reply = {.message = "the reply does not say what was stored"};
      all.is_in_doubt = true;
    }
    if (was_cancelled(reply) || !is_transient(reply) || attempt >= used->settings.max_attempts) return all;
    if (!pause(std::chrono::microseconds((pause_microseconds + (environment_.random() % pause_microseconds)) / 2))) {
      reply = cancelled_reply();
      return all;
    }
    pause_microseconds = std::min(2 * pause_microseconds, longest_pause_microseconds);
  }
}

void S3Bucket::throw_failure(const S3Request& request, const S3Reply& reply) {
  if (was_cancelled(reply)) throw_cancelled();
  const std::string endpoint = link()->settings.endpoint_url;
  const std::string at = endpoint.empty() ? "" : " at " + endpoint;
  if (reply.code == "NoSuchBucket") {
    throw NotFoundError(fmt::format("there is no bucket {}{}", name_, at), "check its name, or create it first");
  }
  const std::string answer =
      reply.status == 0 ? "" : fmt::format(" ({}{})", reply.status, reply.code.empty() ? "" : " " + reply.code);
  throw StorageError(fmt::format("cannot {} {}{}: {}{}", verb_of(request.action), address(request.key), at,
                                 reply.message.empty() ? "the request failed" : reply.message, answer),
                     hint_for(request, reply));
}

S3Reply S3Bucket::send(const S3Request& request) {
  S3Reply reply = exchange(request).reply;
  if (!reply.succeeded()) throw_failure(request, reply);
  return reply;
}

std::optional<S3Reply> S3Bucket::get(const std::string& key, std::uint64_t offset, std::uint64_t size_bytes,
                                     const std::string& etag) {
  const S3Request request{S3Action::get, key, offset, size_bytes, {}, etag};
  S3Reply reply = exchange(request).reply;
  // An empty object has no first byte.
  if (reply.status == range_not_satisfiable) return etag.empty() ? std::optional(S3Reply()) : std::nullopt;
  if (is_missing(request, reply) || reply.status == precondition_failed) return std::nullopt;
  if (!reply.succeeded()) throw_failure(request, reply);
  if (!etag.empty() && reply.version.etag != etag) return std::nullopt;
  reply.body.erase(0, offset - reply.body_offset);
  if (reply.body.size() > size_bytes) reply.body.resize(size_bytes);
  return reply;
}

std::optional<ObjectVersion> S3Bucket::head(const std::string& key) {
  const S3Request request{S3Action::head, key};
  const S3Reply reply = exchange(request).reply;
  if (is_missing(request, reply)) return std::nullopt;
  if (!reply.succeeded()) throw_failure(request, reply);
  return reply.version;
}

void S3Bucket::list(S3Request request, const std::function<bool(S3Reply&)>& take) {
  do {
    S3Reply page = send(request);
    request.page_token = take(page) ? page.page_token : "";
  } while (!request.page_token.empty());
}

std::optional<S3Object> S3Bucket::first_object(const std::string& prefix, const std::string& after) {
  std::optional<S3Object> first;
  // A page may be empty though more follow.
  list({.action = S3Action::list, .key = prefix, .after = after, .page_size = 1}, [&](S3Reply& page) {
    if (!page.objects.empty()) first = page.objects.front();
    return page.objects.empty() && page.folders.empty();
  });
  return first;
}

ObjectVersion S3Bucket::create(S3Request request, std::uint64_t size_bytes) {
  request.if_absent = true;
  S3Reply reply = exchange(request).reply;
  // Some stores have conditions only on a plain put.
  if (reply.status == not_implemented && request.action == S3Action::finish_upload) {
    request.if_absent = false;
    reply = exchange(request).reply;
  }
  if (reply.succeeded()) return {reply.version.etag, size_bytes};
  if (reply.status == not_implemented) refuse_for_lack_of_conditions(reply);
  // After a try whose reply was lost, the next finds the object there, or no upload left to finish.
  const bool may_exist = reply.status == precondition_failed || request.action == S3Action::finish_upload;
  const std::optional<ObjectVersion> found = may_exist ? head(request.key) : std::nullopt;
  if (!found || found->size_bytes != size_bytes) throw_failure(request, reply);
  return *found;
}

void S3Bucket::replace(const std::string& key, ByteView bytes) {
  constexpr int most_rounds = 100;
  S3Request request{.action = S3Action::put, .key = key, .body = bytes, .if_absent = true};
  S3Reply reply = exchange(request).reply;
  if (reply.status == precondition_failed && !demands_conditions_) {
    request.if_absent = false;
    reply = exchange(request).reply;
    if (is_denied(reply)) {
      demands_conditions_ = true;
      reply.status = precondition_failed;
    }
  }
  // Each round that fails has met another writer of this key.
  for (int round = 0; round < most_rounds && (reply.status == precondition_failed || is_missing(request, reply));
       ++round) {
    const std::optional<ObjectVersion> current = head(key);
    request.if_match = current ? current->etag : "";
    request.if_absent = !current;
    reply = exchange(request).reply;
    if (current && is_denied(reply)) {
      throw UnsupportedError(
          fmt::format("cannot replace {}: the bucket's policy lets no object be overwritten", address(key)),
          hint_for(request, reply));
    }
  }
  if (!reply.succeeded()) throw_failure(request, reply);
}

ConditionalPut S3Bucket::put_if(const std::string& key, ByteView bytes, const std::string& etag) {
  const S3Request request{
      .action = S3Action::put, .key = key, .body = bytes, .if_match = etag, .if_absent = etag.empty()};
  link();  // Bad settings are an error, and nothing has been sent yet.
  S3Attempt all;
  try {
    all = exchange(request);
    if (all.reply.succeeded()) return {PutOutcome::created, {all.reply.version.etag, bytes.size()}};
    if (all.reply.status == precondition_failed || (!etag.empty() && is_missing(request, all.reply))) {
      return {PutOutcome::exists};
    }
    // Repeats are counted by the bytes of the body, so an empty one shows none.
    if (all.is_in_doubt || bytes.empty()) return {PutOutcome::unknown};
    if (!all.sent_nothing && all.reply.status != not_implemented) {
      // A gateway in front of the store may have tried more than once.
      const S3Reply now = exchange({S3Action::head, key}).reply;
      if (now.succeeded() ? now.version.etag != etag : now.status != not_found) return {PutOutcome::unknown};
    }
  } catch (const std::exception&) {
    return {PutOutcome::unknown};  // An error would say that nothing was written.
  }
  if (all.reply.status == not_implemented) refuse_for_lack_of_conditions(all.reply);
  throw_failure(request, all.reply);
}

void S3Bucket::refuse_for_lack_of_conditions(const S3Reply& reply) const {
  throw UnsupportedError(fmt::format("the store of {} has no conditional writes: {}", address(""), reply.message),
                         "use a store, or a version of it, that has them");
}

void S3Bucket::remove(const std::string& key) {
  const S3Request request{S3Action::remove, key};
  const S3Reply reply = exchange(request).reply;
  if (!reply.succeeded() && !is_missing(request, reply)) throw_failure(request, reply);
}

void S3Bucket::require_conditions(const std::string& tmp_prefix, bool on_etags) {
  if (honours_absence_ && (honours_etags_ || !on_etags)) return;
  const std::string key = tmp_prefix + environment_.new_id();
  const auto require_refusal = [&](const std::string& etag, const char* header) {
    const S3Request request{
        .action = S3Action::put, .key = key, .body = "second", .if_match = etag, .if_absent = etag.empty()};
    const S3Reply reply = exchange(request).reply;
    if (reply.status == precondition_failed) return;
    if (reply.status == not_implemented) refuse_for_lack_of_conditions(reply);
    if (!reply.succeeded()) throw_failure(request, reply);
    throw UnsupportedError(
        fmt::format("the store of {} ignores {}, so one writer could overwrite another's commit", address(""), header),
        "use a store, or a version of it, that has conditional writes");
  };
  const ByteView first = "first";
  create({.action = S3Action::put, .key = key, .body = first}, first.size());
  // A probe object that is left behind does no harm.
  const auto clean_up = [&] {
    const CleanUpScope cleaning_up;
    exchange({S3Action::remove, key});
  };
  try {
    require_refusal("", "If-None-Match");
    if (on_etags) require_refusal(fmt::format("\"{}\"", environment_.new_id()), "If-Match");
  } catch (const LakeletError&) {
    clean_up();
    throw;
  }
  clean_up();
  honours_absence_ = true;
  if (on_etags) honours_etags_ = true;
}

}  // namespace lakelet
