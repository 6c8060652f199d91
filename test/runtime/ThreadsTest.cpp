#include "Calls.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <sched.h>
#include <set>
#include <sys/wait.h>
#include <thread>
#include <xmmintrin.h>

namespace opkiln::test {
namespace {

cpu_set_t availableCores() {
  cpu_set_t Cores;
  sched_getaffinity(0, sizeof Cores, &Cores);
  return Cores;
}

class Threads : public CallTest {
protected:
  /// How many threads run the tiles. Each tile waits until `Awaited` have come,
  /// so that the answer does not depend on who wakes first.
  size_t countThreads(int64_t Tiles, size_t Awaited) {
    using namespace std::chrono;
    auto Deadline = steady_clock::now() + 20s;
    std::mutex Mutex;
    std::set<std::thread::id> Seen;
    std::atomic<size_t> Count = 0;
    Op.RunTile = [&](Frame, int, int64_t) {
      {
        std::scoped_lock Lock(Mutex);
        Seen.insert(std::this_thread::get_id());
        Modes.insert(_mm_getcsr() & ~_MM_EXCEPT_MASK);
        Count = Seen.size();
      }
      do
        std::this_thread::sleep_for(100us);
      while (Count < Awaited && steady_clock::now() < Deadline);
    };
    Sizes Data(Tiles);
    EXPECT_EQ(call(Op, {{Data.data(), OPKILN_INT64, {Tiles}}}, Plain),
              Succeeded);
    return Count;
  }

  Draw Op;
  std::set<unsigned> Modes;
};

class TwoCores : public Threads {
protected:
  void SetUp() override {
    cpu_set_t Cores = availableCores();
    if (CPU_COUNT(&Cores) < 2)
      GTEST_SKIP() << "this process has one core";
    Context.num_threads = 2;
  }
};

TEST_F(Threads, EachTileRunsOnce) {
  for (int64_t Tiles : {1, 3, 4, 5, 63, 1000, 100003}) {
    std::vector<std::atomic<int>> Runs(Tiles);
    Op.RunTile = [&](Frame, int, int64_t Tile) { ++Runs.at(Tile); };
    Sizes Data(Tiles);
    EXPECT_EQ(call(Op, {{Data.data(), OPKILN_INT64, {Tiles}}}, Plain),
              Succeeded);
    EXPECT_EQ(std::count(Runs.begin(), Runs.end(), 1), Tiles);
  }
}

TEST_F(TwoCores, OnlyLargeCallsAreShared) {
  EXPECT_EQ(countThreads(3, 1), 1);
  EXPECT_EQ(countThreads(4, 2), 2);
  EXPECT_EQ(countThreads(100, 2), 2);
  Context.num_threads = 1;
  EXPECT_EQ(countThreads(100, 1), 1);
}

TEST_F(TwoCores, AffinityLimitsTheThreads) {
  cpu_set_t Before = availableCores();
  cpu_set_t One;
  CPU_ZERO(&One);
  CPU_SET(sched_getcpu(), &One);
  sched_setaffinity(0, sizeof One, &One);
  EXPECT_EQ(countThreads(100, 1), 1);
  sched_setaffinity(0, sizeof Before, &Before);
}

TEST_F(TwoCores, AForkedChildStartsItsOwnThreads) {
  ASSERT_EQ(countThreads(100, 2), 2);
  pid_t Child = fork();
  if (Child == 0)
    _exit(static_cast<int>(countThreads(100, 2)));
  int Status = 0;
  waitpid(Child, &Status, 0);
  EXPECT_TRUE(WIFEXITED(Status));
  EXPECT_EQ(WEXITSTATUS(Status), 2);
}

TEST_F(TwoCores, EveryThreadComputesInIEEEModeAndTheHostKeepsItsOwn) {
  unsigned Before = _mm_getcsr();
  unsigned HostMode = _MM_MASK_MASK | _MM_FLUSH_ZERO_ON | _MM_ROUND_UP;
  Op.Prepare = [&, Base = Op.Prepare](uint64_t *Slots) {
    Modes.insert(_mm_getcsr() & ~_MM_EXCEPT_MASK);
    Base(Slots);
  };
  _mm_setcsr(HostMode);
  EXPECT_EQ(countThreads(100, 2), 2);
  EXPECT_EQ(_mm_getcsr() & ~_MM_EXCEPT_MASK, HostMode);
  _mm_setcsr(Before);
  EXPECT_EQ(Modes, std::set<unsigned>{_MM_MASK_MASK});
}

TEST_F(Threads, TheHostsParallelForReplacesThePool) {
  std::vector<int64_t> Counts;
  Context.num_threads = 3;
  Context.parallel_for_host = &Counts;
  Context.parallel_for = [](void *Host, int64_t Count,
                            void (*Task)(void *, int64_t), void *Data) {
    static_cast<std::vector<int64_t> *>(Host)->push_back(Count);
    std::vector<std::jthread> Workers;
    Workers.reserve(Count);
    for (int64_t I = 0; I < Count; ++I)
      Workers.emplace_back([=] {
        _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
        Task(Data, I);
      });
  };
  EXPECT_EQ(countThreads(100, 3), 3);
  EXPECT_EQ(Counts, std::vector<int64_t>{3});
  EXPECT_EQ(Modes, std::set<unsigned>{_MM_MASK_MASK});
}

TEST_F(Threads, ANegativeCountIsRefused) {
  Context.num_threads = -1;
  EXPECT_EQ(call(Op, {{nullptr, OPKILN_INT64, {0}}}, Plain).second,
            "draw: num_threads is -1, but it must be at least 0");
}

} // namespace
} // namespace opkiln::test
