#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <sys/resource.h>

// NOLINTNEXTLINE(bugprone-exception-escape): terminating says what was thrown.
int main(int argc, char** argv) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return Catch::Session().run(argc, argv);
}
