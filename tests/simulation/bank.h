// What the simulated processes do to their lake, and what must be true of it.
//
// A payment adds rows to a ledger without a key, where a second copy would show, and its amount to an account. It may
// also delete the first row of an earlier payment.
#pragma once

#include "api/open_lake.h"
#include "simulation/simulated_store.h"

namespace lakelet::simulation {

class Bank {
 public:
  Bank(std::uint64_t seed, Sabotage sabotage)
      : world_(seed, sabotage),
        tuning_(Tuning::parse(world_.chance.pick({"checkpoint_commits=3,merge_fan_in=2",
                                                  "checkpoint_commits=5,record_bytes=0,merge_fan_in=2",
                                                  "checkpoint_commits=4,packed_rows=2,merge_step_bytes=64"}))) {
    // A heartbeat would come from a thread that the scheduler does not know.
    tuning_.priority_milliseconds = 3'600'000;
  }

  /// Gives what went wrong.
  std::vector<std::string> run() {
    World::running = &world_;
    noting("the set-up", [&] { set_up(); });
    world_.run(actors, [&](std::size_t) { act(); });
    noting("the last check", [&] { check_all(); });
    World::running = nullptr;
    return problems_;
  }

  /// How many calls of each kind ended in each way.
  std::map<std::string, unsigned> outcomes;

 private:
  static constexpr std::size_t actors = 4;
  static constexpr int calls = 8;
  static constexpr int accounts = 6;
  static constexpr std::array<std::pair<const char*, const char*>, 2> views{
      {{"paid",
        "SELECT id % 2 AS region, sum(amount) AS total, max(payment) AS last "
        "FROM ledger JOIN accounts ON id = account WHERE part = 1 GROUP BY ALL"},
       {"held", "SELECT sum(balance) AS total FROM accounts"}}};

  enum class Fate : std::uint8_t { unknown, acknowledged, refused };

  struct Payment {
    std::uint64_t account;
    std::uint64_t parts;
    std::optional<std::size_t> trims;
    Fate fate = Fate::unknown;
  };

  struct Client {
    std::shared_ptr<Process> process;
    std::optional<Lake> lake{};
  };

  static std::vector<std::string> rows(Lake& lake, const std::string& query) {
    std::vector<std::string> found;
    lake.sql(query).for_each_row([&](Result::TextRow row) {
      std::string& text = found.emplace_back();
      for (const auto& cell : row) text += (text.empty() ? "" : " ") + cell.value_or("NULL");
    });
    return found;
  }

  void expect(bool holds, const std::string& problem) {
    if (!holds) problems_.push_back(problem);
  }

  void noting(const char* name, const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      problems_.push_back(fmt::format("{} failed: {}", name, error.what()));
    }
  }

  Lake& lake_of(Client& client) {
    if (client.lake) return *client.lake;
    const Environment environment{[this, skew = client.process->clock_skew] { return world_.now() + skew; },
                                  [this] { return world_.chance.bits(); }, tuning_, [](std::chrono::microseconds) {}};
    const auto store = std::make_shared<SimulatedStore>(world_, client.process, environment);
    return client.lake.emplace(
        std::make_shared<Lake::State>("lake", Database::open(store, {.threads = 1}, environment)));
  }

  void set_up() {
    Client client{world_.start_process()};
    lake_of(client).sql(fmt::format(
        "CREATE TABLE ledger (payment INT, part INT, account INT, amount INT);"
        "CREATE TABLE accounts (id INT PRIMARY KEY, balance INT); INSERT INTO accounts SELECT *, 0 FROM range({})",
        accounts));
    for (const auto& [name, query] : views) lake_of(client).create_view(name, query, {RefreshPolicy::incremental});
  }

  void act() {
    Client client{world_.start_process()};
    for (int call = 0; call < calls; ++call) {
      if (client.process->is_dead) {
        client.lake.reset();
        client.process = world_.start_process();
      }
      const std::uint64_t choice = world_.chance.below(12);
      if (choice < 5) {
        pay(client);
      } else if (choice < 8) {
        attempt("refresh", client, [](Lake& lake) { lake.refresh(); });
      } else if (choice < 9) {
        attempt("read", client, [&](Lake& lake) { check_snapshot(lake); });
      } else if (choice < 10) {
        attempt("maintain", client, [&](Lake& lake) {
          if (const auto task = lake.table(world_.chance.pick({"ledger", "accounts"})).maintain()) task->result();
        });
      } else {
        collect(client);
      }
    }
  }

  /// An error needs a cause: a fault, or a collection that spares no reader.
  Fate attempt(const char* name, Client& client, const std::function<void(Lake&)>& call) {
    const unsigned faults = client.process->faults;
    const unsigned collections = collections_ended_;
    const auto judge = [&](const char* outcome, Fate fate) {
      ++outcomes[fmt::format("{} {}", name, client.process->is_dead ? "crashed" : outcome)];
      return client.process->is_dead ? Fate::unknown : fate;
    };
    try {
      call(lake_of(client));
      return judge("done", Fate::acknowledged);
    } catch (const AmbiguousCommitError& error) {
      expect(client.process->is_dead || client.process->faults != faults, error.what());
      return judge("in doubt", world_.chance.one_in(4) ? Fate::unknown : recover(client, error.receipt()));
    } catch (const LakeletError& error) {
      const bool has_cause =
          client.process->is_dead || client.process->faults != faults || collections_begun_ != collections;
      expect(has_cause, fmt::format("{} failed for no reason: {}", name, error.what()));
      return judge("refused", Fate::refused);
    } catch (const std::exception& error) {
      problems_.push_back(fmt::format("{} threw an error that is not ours: {}", name, error.what()));
      return Fate::unknown;
    }
  }

  Fate recover(Client& client, const std::string& receipt) {
    for (int tries = 0; tries < 3; ++tries) {
      try {
        lake_of(client).recover_write(receipt);
        return Fate::acknowledged;
      } catch (const ConflictError&) {
        return Fate::refused;
      } catch (const LakeletError&) {
        continue;
      }
    }
    return Fate::unknown;
  }

  void pay(Client& client) {
    const std::size_t number = payments_.size();
    Payment payment{world_.chance.below(accounts), 2 + world_.chance.below(3), std::nullopt};
    std::string sql = fmt::format(
        "BEGIN; INSERT INTO ledger SELECT {0}, *, {1}, {0} + 1 FROM range({2});"
        "UPDATE accounts SET balance = balance + {0} + 1 WHERE id = {1};",
        number, payment.account, payment.parts);
    if (const std::size_t other = world_.chance.below(number + 1);
        other < number && payments_[other].fate == Fate::acknowledged) {
      payment.trims = other;
      sql += fmt::format("DELETE FROM ledger WHERE payment = {} AND part = 0;", other);
    }
    payments_.push_back(payment);
    const Fate fate = attempt("pay", client, [&](Lake& lake) { lake.sql(sql + "COMMIT"); });
    payments_[number].fate = fate;
  }

  void collect(Client& client) {
    const std::chrono::microseconds age = std::chrono::minutes(world_.chance.pick({0, 0, 15}));
    attempt("expire", client, [&](Lake& lake) { lake.expire_snapshots(age); });
    ++collections_begun_;
    attempt("collect", client, [&](Lake& lake) { lake.garbage_collect({.grace_period = age}); });
    ++collections_ended_;
  }

  /// One query sees all that was acknowledged before it, each payment whole, and both views at one version.
  void check_snapshot(Lake& lake) {
    const auto acknowledged = std::ranges::count(payments_, Fate::acknowledged, &Payment::fate);
    const std::string query = fmt::format(
        "SELECT count(*) >= {}, coalesce(sum(amount), 0) = (SELECT sum(balance) FROM accounts), "
        "(SELECT coalesce(sum(total), 0) FROM paid) = (FROM held) FROM ledger WHERE part = 1",
        acknowledged);
    const std::string seen = rows(lake, query).at(0);
    expect(seen == "true true true", "a query saw no sound snapshot: " + seen);
  }

  std::vector<std::string> expected_ledger(const std::vector<std::string>& present) {
    std::set<std::pair<std::size_t, std::uint64_t>> parts;
    for (std::size_t number = 0; number < payments_.size(); ++number) {
      const Payment& payment = payments_[number];
      const bool is_there = std::ranges::count(present, std::to_string(number)) != 0;
      expect(is_there || payment.fate != Fate::acknowledged, fmt::format("payment {} is lost", number));
      expect(!is_there || payment.fate != Fate::refused, fmt::format("payment {} failed, and is there", number));
      for (std::uint64_t part = 0; is_there && part < payment.parts; ++part) parts.emplace(number, part);
      if (is_there && payment.trims) parts.erase({*payment.trims, 0});
    }
    std::vector<std::string> ledger(parts.size());
    std::ranges::transform(parts, ledger.begin(), [&](const auto& row) {
      return fmt::format("{} {} {} {}", row.first, row.second, payments_[row.first].account, row.first + 1);
    });
    return ledger;
  }

  void check_all() {
    Client client{world_.start_process()};
    Lake& lake = lake_of(client);
    for (const std::string& problem : lake.check()) problems_.push_back(problem);
    const std::vector<std::string> ledger = rows(lake, "FROM ledger ORDER BY ALL");
    expect(ledger == expected_ledger(rows(lake, "SELECT DISTINCT payment FROM ledger")),
           fmt::format("a payment is in the ledger twice or in part: {}", fmt::join(ledger, ", ")));
    check_snapshot(lake);
    lake.refresh();
    for (const auto& [name, query] : views) {
      expect(rows(lake, fmt::format("FROM {} ORDER BY ALL", name)) == rows(lake, fmt::format("{} ORDER BY ALL", query)),
             fmt::format("the view {} is wrong", name));
    }
  }

  World world_;
  Tuning tuning_;
  std::vector<Payment> payments_;
  unsigned collections_begun_ = 0;
  unsigned collections_ended_ = 0;
  std::vector<std::string> problems_;
};

}  // namespace lakelet::simulation
