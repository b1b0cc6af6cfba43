#include "base/credentials.h"

#include <gtest/gtest.h>

#include "lakelet/secrets.h"

namespace lakelet {
namespace {

TEST(Credentials, OneListOfWordsServesLocationsAndMessages) {
  for (const std::string name : {"Password", "pwd", "passphrase", "client_secret", "token", "api-key",
                                 "X-Amz-Signature", "credential", "auth"}) {
    EXPECT_EQ(without_secrets("https://db/x?" + name + "=hunter2&table=a"), "https://db/x?" + name + "=...&table=a");
    EXPECT_EQ(hide_secrets("hunter2 was refused", {{name, "hunter2"}}), "*** was refused") << name;
  }
}

TEST(Credentials, AMessageHidesMoreThanALocation) {
  for (const std::string name : {"header.X-Api", "adls.sas", "adls.connection-string"}) {
    EXPECT_EQ(hide_secrets("hunter2 was refused", {{name, "hunter2"}}), "*** was refused") << name;
  }
  EXPECT_EQ(without_secrets("s3://b/disasters/kind=fire/x.parquet"), "s3://b/disasters/kind=fire/x.parquet");
}

TEST(Credentials, HarmlessSettingsStay) {
  EXPECT_EQ(hide_secrets("shop.orders", {{"s3.signing-name", "shop"}}), "shop.orders");
  for (const std::string location : {"https://db/x?header=true", "host=db sasl_mechanism=PLAIN", "/data/key=a@b"}) {
    EXPECT_EQ(without_secrets(location), location);
  }
  EXPECT_EQ(hide_secrets("glue_db.orders", {{"rest.signing-name", "glue"}}), "glue_db.orders");
  for (const std::string text :
       {"sqlite:////home/me@corp/catalog.db", "http://host:8181/v1 failed, ask me@corp", "why ?a=b"}) {
    EXPECT_EQ(hide_secrets(text), text);
  }
}

TEST(Credentials, APasswordMayHoldAnyCharacter) {
  EXPECT_EQ(without_credentials("s3://me:a/b @c@bucket/x?token=t"), "s3://bucket/x");
  EXPECT_EQ(without_credentials("s3://bucket/x?token=a@b"), "s3://...");
  EXPECT_EQ(without_secrets("s3://me:a/b @c@bucket/x"), "s3://bucket/x");
  EXPECT_EQ(hide_secrets("'a://me:x/y@one/p?q=1' and b://me:x@y@two"), "'a://one/p' and b://two");
}

TEST(Credentials, AMessageShowsNoPartOfASetting) {
  EXPECT_EQ(hide_secrets("client sent hunter2", {{"credential", "client:hunter2"}}), "*** sent ***");
  EXPECT_EQ(hide_secrets("a/bcd, a%2Fbcd and efgh at host", {{"uri", "x://me:a%2Fbcd@host/?q=efgh"}}),
            "***, *** and *** at host");
}

}  // namespace
}  // namespace lakelet
