// A forked child inherits OpenMP's state but not its threads, and must not wait for them.

#include <sys/wait.h>
#include <unistd.h>

#include <span>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

WARPKEY_SUITE(LargeFork, only(device_kind::cpu));

TEST_P(LargeFork, ChildFinishesAfterTheParentUsedThreads) {
  const numbers keys = sequence(500'000);
  const table_view input{{"k", std::span{keys}}};
  ASSERT_EQ(distinct(ctx(), input).rows(), input.rows());

  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    // Turns a hang into a failure.
    alarm(120);
    context fresh = make_context();
    _exit(distinct(ctx(), input).rows() == input.rows() && distinct_count(fresh, input) == input.rows() ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace warpkey::test
