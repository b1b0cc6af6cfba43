#include "store/s3/sdk/identity.h"

#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/auth/ProfileCredentialsProvider.h>
#include <aws/core/auth/SSOCredentialsProvider.h>
#include <aws/core/config/AWSConfigFileProfileConfigLoader.h>
#include <aws/core/config/EndpointResolver.h>
#include <aws/crt/auth/Credentials.h>
#include <aws/crt/io/Bootstrap.h>
#include <unistd.h>

#include <future>

namespace lakelet {
namespace {

namespace crt = Aws::Crt;
using Aws::Auth::AWSCredentials;

/// One profile, as the config file and the credentials file have it between them.
class SharedProfile {
 public:
  explicit SharedProfile(const std::string& name) {
    for (const bool is_config : {true, false}) {
      Aws::Config::AWSConfigFileProfileConfigLoader file(is_config ? config_file : credentials_file, is_config);
      file.Load();
      const auto found = file.GetProfiles().find(name);
      if (found != file.GetProfiles().end()) sections_.push_back(found->second);
    }
  }

  bool exists() const { return !sections_.empty(); }
  bool has(const char* key) const {
    return std::ranges::any_of(sections_, [&](const auto& section) { return !section.GetValue(key).empty(); });
  }

  const std::string config_file = Aws::Auth::GetConfigProfileFilename();
  const std::string credentials_file = Aws::Auth::ProfileCredentialsProvider::GetCredentialsProfileFilename();

 private:
  std::vector<Aws::Config::Profile> sections_;
};

/// The threads that talk to STS. A forked child lacks its parent's, so each process starts its own and never ends them.
crt::Io::ClientBootstrap& network_of_process() {
  struct Network {
    pid_t process = getpid();
    crt::Io::EventLoopGroup loop{1};
    crt::Io::DefaultHostResolver resolver{loop, 8, 30};
    crt::Io::ClientBootstrap bootstrap{loop, resolver};
  };
  static std::mutex mutex;
  static Network* network = nullptr;
  const std::scoped_lock lock(mutex);
  if (network == nullptr || network->process != getpid()) network = new Network();
  return network->bootstrap;
}

/// The provider that the SDK's default chain uses for a profile's keys, process or role. The chain's own wrapper of it
/// cannot be told which certificates to trust or how long to wait, and does not work in a forked child.
class ProfileProvider final : public Aws::Auth::AWSCredentialsProvider {
 public:
  ProfileProvider(const std::string& name, bool assumes_role, const S3Settings& settings)
      : timeout_(settings.timeout_seconds) {
    crt::Auth::CredentialsProviderProfileConfig profile;
    profile.ProfileNameOverride = crt::ByteCursorFromCString(name.c_str());
    crt::Io::TlsContext tls;
    if (assumes_role) {
      crt::Io::TlsContextOptions options = crt::Io::TlsContextOptions::InitDefaultClient();
      if (!settings.ca_bundle.empty()) options.OverrideDefaultTrustStore(nullptr, settings.ca_bundle.c_str());
      tls = crt::Io::TlsContext(options, crt::Io::TlsMode::CLIENT);
      profile.TlsContext = &tls;
      profile.Bootstrap = &network_of_process();
      profile.ProxyEnvVarOptions.emplace().proxyEnvVarType = crt::Http::ProxyEnvVarType::Enabled;
    }
    crt::Auth::CredentialsProviderCachedConfig cached;
    cached.Provider = crt::Auth::CredentialsProvider::CreateCredentialsProviderProfile(profile);
    // This is for credentials that do not say when they expire. The others are renewed shortly before then.
    cached.CachedCredentialTTL = std::chrono::minutes(5);
    if (cached.Provider) source_ = crt::Auth::CredentialsProvider::CreateCredentialsProviderCached(cached);
  }

  AWSCredentials GetAWSCredentials() override {
    const auto promise = std::make_shared<std::promise<AWSCredentials>>();
    std::future<AWSCredentials> answer = promise->get_future();
    const auto take = [promise](const std::shared_ptr<crt::Auth::Credentials>& given, int /*error*/) {
      const auto text = [](crt::ByteCursor bytes) { return std::string(bytes.ptr, bytes.ptr + bytes.len); };
      promise->set_value(given && *given
                             ? AWSCredentials(text(given->GetAccessKeyId()), text(given->GetSecretAccessKey()),
                                              text(given->GetSessionToken()))
                             : AWSCredentials());
    };
    const bool has_answer =
        source_ && source_->GetCredentials(take) && answer.wait_for(timeout_) == std::future_status::ready;
    return has_answer ? answer.get() : AWSCredentials();
  }

 private:
  std::chrono::seconds timeout_;
  std::shared_ptr<crt::Auth::ICredentialsProvider> source_;
};

std::shared_ptr<Aws::Auth::AWSCredentialsProvider> single_sign_on(const std::string& name, const S3Settings& settings) {
  constexpr bool asks_no_instance = true;
  const auto configuration =
      std::make_shared<Aws::Client::ClientConfiguration>(Aws::Client::ClientConfigurationInitValues{asks_no_instance});
  configuration->caFile = settings.ca_bundle;
  configuration->allowSystemProxy = true;
  return std::make_shared<Aws::Auth::SSOCredentialsProvider>(name, configuration);
}

}  // namespace

Identity choose_identity(const S3Settings& settings) {
  // The SDK read these files only once, when it started.
  Aws::Config::ReloadCachedConfigFile();
  Aws::Config::ReloadCachedCredentialsFile();
  const auto nobody = std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>();
  if (settings.anonymous) return {nobody};
  if (!settings.access_key_id.empty()) {
    return {std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(
        settings.access_key_id, settings.secret_access_key, settings.session_token)};
  }

  const bool is_named = !settings.profile.empty();
  const std::string name = is_named ? settings.profile : "default";
  const SharedProfile profile(name);
  const std::string failure = "the profile " + name + " gave no credentials: ";
  if (is_named && !profile.exists()) {
    return {nobody, failure + "it is in neither " + profile.config_file + " nor " + profile.credentials_file};
  }
  if (settings.has_keys_in_variables) return {std::make_shared<Aws::Auth::EnvironmentAWSCredentialsProvider>()};

  if (profile.has("role_arn")) {
    // The provider would look the whole address up as the name of a host.
    if (Aws::Config::EndpointResolver::EndpointSource("STS", name).find_first_of(":/") != std::string::npos) {
      return {nobody, failure +
                          "the endpoint for STS is a URL, but the AWS SDK assumes a role only at a host's HTTPS port. "
                          "Set AWS_ENDPOINT_URL_STS to that host's name alone"};
    }
    return {std::make_shared<ProfileProvider>(name, true, settings),
            failure +
                "its role could not be assumed. STS must be in reach and allow that without MFA, and a "
                "source_profile must have keys, a process or a role"};
  }
  if (profile.has("aws_access_key_id") || profile.has("aws_secret_access_key") || profile.has("credential_process")) {
    return {std::make_shared<ProfileProvider>(name, false, settings),
            failure + "it lacks one of its two keys, or its credential_process failed"};
  }
  if (profile.has("sso_session") || profile.has("sso_start_url")) {
    return {single_sign_on(name, settings), failure + "its single sign-on has expired or was refused"};
  }
  if (is_named) return {nobody, failure + "it has no keys, credential_process, single sign-on or role"};
  return {std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>()};
}

}  // namespace lakelet
