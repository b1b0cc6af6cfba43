#include "store/s3/sending.h"

#include <future>
#include <thread>

#include "base/concurrency/call_scope.h"
#include "base/scope_exit.h"

namespace lakelet {
namespace {

S3Attempt finished(S3Reply reply, const S3Transfer& transfer) {
  const bool is_in_doubt = reply.is_inconclusive() || transfer.was_repeated();
  return {std::move(reply), is_in_doubt, transfer.sent_nothing()};
}

bool is_ready(const std::future<S3Reply>& reply) { return reply.wait_for(poll_interval) == std::future_status::ready; }

}  // namespace

S3Attempt send_once(const std::shared_ptr<S3Client>& client, const S3Request& request) {
  const auto transfer = std::make_shared<S3Transfer>(request.body);
  if (!CallScope::may_give_up()) return finished(client->send(request, *transfer), *transfer);

  std::packaged_task<S3Reply()> sending([client, request, transfer] { return client->send(request, *transfer); });
  std::future<S3Reply> reply = sending.get_future();
  std::thread thread;
  try {
    thread = std::thread(std::move(sending));
  } catch (const std::system_error&) {
    return finished(client->send(request, *transfer), *transfer);  // The system has no thread to give.
  }
  // The user's should_cancel may throw.
  const ScopeExit leaving([&] {
    if (!thread.joinable()) return;
    transfer->abandon();
    thread.detach();
  });
  while (!is_ready(reply)) {
    if (!CallScope::must_give_up()) continue;
    const bool may_land = transfer->abandon();
    // A transfer that is moving stops at once. It should be out of the SDK by the time that the process exits.
    if (is_ready(reply)) thread.join();
    return {cancelled_reply(), may_land, !may_land};
  }
  thread.join();
  return finished(reply.get(), *transfer);
}

}  // namespace lakelet
