// One attempt of a request, which ends early if the call that waits for it gives up. The SDK cannot be interrupted
// while it resolves a name, connects, fetches credentials or waits for a reply, so it runs on a thread that can be left
// behind.
#pragma once

#include "store/s3/client.h"

namespace lakelet {

struct S3Attempt {
  S3Reply reply;
  /// Whether the request may have taken effect, or may yet, whatever the reply says.
  bool is_in_doubt = false;
  /// Whether it is certain that none of its body left this machine.
  bool sent_nothing = false;
};

/// The reply of a request that its call did not wait for.
inline S3Reply cancelled_reply() { return {.code = "GivenUp"}; }
inline bool was_cancelled(const S3Reply& reply) { return reply.status == 0 && reply.code == cancelled_reply().code; }

S3Attempt send_once(const std::shared_ptr<S3Client>& client, const S3Request& request);

}  // namespace lakelet
