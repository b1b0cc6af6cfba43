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
                                                  "checkpoint_commits=4,packed_rows=2,merge_step_bytes=64"}))),
        is_left_alone_(world_.chance.one_in(3)),
        has_shards_(world_.chance.one_in(4)) {
    // A heartbeat would come from a thread that the scheduler does not know, so none is due within a run.
    tuning_.priority_milliseconds = 300'000;
    tuning_.fetch_rows = 0;
    tuning_.upkeep_commits = world_.chance.pick({1, 2, 4, 8});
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
  static constexpr int calls = 10;
  /// This leaves room to wait out several dead holders of the priority.
  static constexpr std::uint64_t most_steps_of_a_call = 50'000;
  static constexpr int accounts = 6;
  static constexpr std::array<std::pair<const char*, const char*>, 4> views{
      {{"paid",
        "SELECT id % 2 AS region, sum(amount) AS total, max(payment) AS last "
        "FROM ledger JOIN accounts ON id = account WHERE part = 1 GROUP BY ALL"},
       {"held", "SELECT sum(balance) AS total FROM accounts"},
       // These two share an index on the balance.
       {"equals", "SELECT a.id, b.id AS other FROM accounts a JOIN accounts b ON a.balance = b.balance"},
       {"ties", "SELECT a.id, count(*) AS n FROM accounts a JOIN accounts b ON a.balance = b.balance GROUP BY ALL"}}};

  static constexpr const char* ties = views.back().second;

  static constexpr const char* wide_view =
      "SELECT count(DISTINCT repeat(payment::VARCHAR || ' ', 1200)) AS payments FROM ledger";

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

  Lake& lake_of(Client& client) { return client.lake ? *client.lake : client.lake.emplace(open(client, main_branch)); }

  Lake open(const Client& client, const std::string& branch) {
    const Environment environment{[this, process = client.process] { return world_.now() + process->clock_skew; },
                                  [this] { return world_.chance.bits(); }, tuning_,
                                  [process = client.process](auto time) { process->clock_skew += time; }};
    const auto store = std::make_shared<SimulatedStore>(world_, client.process, environment);
    return Lake(
        std::make_shared<Lake::State>("lake", Database::open(store, {.branch = branch, .threads = 1}, environment)));
  }

  std::chrono::microseconds some_age() { return std::chrono::minutes(world_.chance.pick({0, 0, 15})); }

  void set_up() {
    Client client{world_.start_process()};
    lake_of(client).sql(fmt::format(
        "CREATE TABLE ledger (payment INT, part INT, account INT, amount INT);"
        "CREATE TABLE accounts (id INT PRIMARY KEY, balance INT); INSERT INTO accounts SELECT *, 0 FROM range({})",
        accounts));
    for (const auto& [name, query] : views) lake_of(client).create_view(name, query, {RefreshPolicy::incremental});
    // Its state is wide, so that the records which carry it are worth trimming.
    lake_of(client).create_view("wide", wide_view, {RefreshPolicy::incremental});
    if (has_shards_) {
      lake_of(client).create_view(
          "sharded", ties, {.refresh = RefreshPolicy::incremental, .shard_by = Sharding{{"accounts.balance"}, 2}});
    }
    if (is_left_alone_ || world_.chance.one_in(2)) lake_of(client).set_retention(some_age());
  }

  void act() {
    Client client{world_.start_process()};
    for (int call = 0; call < calls; ++call) {
      if (client.process->is_dead) {
        client.lake.reset();
        client.process = world_.start_process();
      }
      const std::uint64_t choice = world_.chance.below(15);
      if (choice < 5) {
        pay(client);
      } else if (choice < 8) {
        RefreshOptions options;
        if (world_.chance.one_in(3)) options.names = {world_.chance.pick({"equals", "ties"})};
        attempt("refresh", client, [&](Lake& lake) { check_report(lake.refresh(options)); });
      } else if (choice < 9) {
        attempt("read", client, [&](Lake& lake) { check_snapshot(lake); });
      } else if (choice < 10) {
        attempt("maintain", client, [&](Lake& lake) {
          if (const auto task = lake.table(world_.chance.pick({"ledger", "accounts"})).maintain()) task->result();
        });
      } else if (choice < 11) {
        world_.chance.one_in(3) ? branch_off(client) : reshape(client);
      } else if (choice < 12 || is_left_alone_) {
        world_.pass(std::chrono::minutes(61));
      } else {
        collect(client);
      }
    }
  }

  /// Every call ends.
  Fate attempt(const std::string& name, Client& client, const std::function<void(Lake&)>& call) {
    Process& process = *client.process;
    process.steps_left = most_steps_of_a_call;
    const Fate fate = judge(name, client, call);
    expect(process.steps_left != 0, name + " did not finish");
    world_.collections_ended += std::exchange(process.rounds, 0);
    return fate;
  }

  /// An error needs a cause. That is a fault, or a collection that has outrun the call. A payment and a refresh are
  /// made again after such a collection, so without a fault they are never refused.
  Fate judge(const std::string& name, Client& client, const std::function<void(Lake&)>& call) {
    const unsigned faults = client.process->faults;
    const unsigned collections = world_.collections_ended;
    const auto is_faulted = [&] { return client.process->is_dead || client.process->faults != faults; };
    const auto is_outrun = [&] { return world_.collections_begun != collections; };
    const auto count = [&](const char* outcome, Fate fate) {
      ++outcomes[fmt::format("{} {}", name, client.process->is_dead ? "crashed" : outcome)];
      return client.process->is_dead ? Fate::unknown : fate;
    };
    try {
      call(lake_of(client));
      return count("done", Fate::acknowledged);
    } catch (const AmbiguousCommitError& error) {
      expect(is_faulted() || is_outrun(), error.what());
      if (!is_faulted()) ++outcomes["a commit below the floor"];
      return count("in doubt", world_.chance.one_in(4) ? Fate::unknown : recover(client, error.receipt()));
    } catch (const LakeletError& error) {
      const bool must_finish = name == "pay" || name == "refresh";
      expect(is_faulted() || (is_outrun() && !must_finish),
             fmt::format("{} failed for no reason: {}", name, error.what()));
      return count("refused", Fate::refused);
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

  /// Changes who keeps the index on the balance: the table, or views that come and go.
  void reshape(Client& client) {
    const std::string anew = fmt::format(
        "BEGIN; DROP MATERIALIZED VIEW ties; CREATE MATERIALIZED VIEW ties WITH (refresh = 'incremental') AS {}; "
        "COMMIT",
        ties);
    const char* sql = world_.chance.pick(
        {anew.c_str(), "CREATE INDEX IF NOT EXISTS balances ON accounts (balance)", "DROP INDEX IF EXISTS balances"});
    attempt("reshape", client, [&](Lake& lake) { lake.sql(sql); });
  }

  /// Takes one of the views that share the index its own way.
  void branch_off(Client& client) {
    const std::string name = fmt::format("branch_{}", branches_++);
    attempt("branch", client, [&](Lake& lake) {
      lake.create_branch(name);
      Lake branch = open(client, name);
      branch.sql("UPDATE accounts SET balance = 0 WHERE id % 2 = 0");
      branch.refresh({.names = {"ties"}});
      check_view(branch, "ties", ties);
      lake.drop_branch(name);
    });
  }

  void check_view(Lake& lake, const char* name, const char* query) {
    expect(rows(lake, fmt::format("FROM {} ORDER BY ALL", name)) == rows(lake, fmt::format("{} ORDER BY ALL", query)),
           fmt::format("the view {} is wrong", name));
  }

  void collect(Client& client) {
    const std::chrono::microseconds age = some_age();
    attempt("expire", client, [&](Lake& lake) { lake.expire_snapshots(age); });
    ++world_.collections_begun;
    attempt("collect", client, [&](Lake& lake) { lake.garbage_collect({.grace_period = age}); });
    ++world_.collections_ended;
  }

  /// Retention never takes what a view has yet to read.
  void check_report(const Report& report) {
    for (const ViewReport& view : report.views) {
      const std::string reason = view.reason.value_or("");
      expect(!is_left_alone_ || reason.find("expired") == std::string::npos, view.name + " was built again: " + reason);
    }
  }

  /// Counts what the run has reached, to show that the simulation gets that far.
  void count_upkeep() {
    const Environment environment = Environment::system();
    LocalStore store(world_.root(), environment);
    Cache cache(1 << 20);
    Log log(store, environment, cache, main_branch);
    const LakePtr lake = log.latest();
    outcomes["a floor"] += log.floor() != 0 ? 1 : 0;
    outcomes["a retention that expired"] += is_left_alone_ && lake->retained_from != 0 ? 1 : 0;
    outcomes["a retention that collected"] += is_left_alone_ && log.floor() != 0 ? 1 : 0;
    outcomes["a trimmed record"] += world_.trimmed_records;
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
    count_upkeep();
    const Report report = lake.refresh();
    check_report(report);
    check_view(lake, "wide", wide_view);
    for (const auto& [name, query] : views) check_view(lake, name, query);
    if (has_shards_) check_view(lake, "sharded", ties);
  }

  World world_;
  Tuning tuning_;
  /// Whether the lake's retention is its only upkeep.
  bool is_left_alone_;
  bool has_shards_;
  unsigned branches_ = 0;
  std::vector<Payment> payments_;
  std::vector<std::string> problems_;
};

}  // namespace lakelet::simulation
