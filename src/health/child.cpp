#include "health/child.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "support/file.hpp"
#include "support/log.hpp"

namespace offhand::diagnose {
namespace {

constexpr std::chrono::duration<double> tick(0.01);
/// Tells a function that returned from a library that called `exit(0)` under it.
constexpr int returned = 86;

}  // namespace

void* map_shared(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return memory;
}

void unmap_shared(void* memory, std::size_t bytes) { munmap(memory, bytes); }

Child::Child(const std::function<void()>& work) {
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, no status could be had.
  std::fflush(nullptr);
  const pid_t parent = getpid();
  process_ = static_cast<pid_t>(checked_call(fork()));
  if (process_ != 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // A driver's chatter must not spoil the report.
  try {
    work();
  } catch (const std::exception& error) {
    warn(error.what());
    _exit(1);
  }
  _exit(returned);
}

bool Child::has_ended() {
  int status = 0;
  if (!status_ && waitpid(process_, &status, WNOHANG) == process_) status_ = status;
  return status_.has_value();
}

bool Child::wait(double seconds, const std::function<bool()>& is_enough) {
  for (double waited = 0; !has_ended() && !(is_enough && is_enough()); waited += tick.count()) {
    if (waited >= seconds) return false;
    std::this_thread::sleep_for(tick);
  }
  return true;
}

std::string Child::crash() const {
  return !status_ || (WIFEXITED(*status_) && WEXITSTATUS(*status_) == returned) ? ""
                                                                                : describe_ending(*status_);
}

void Child::kill() {
  if (has_ended()) return;
  ::kill(process_, SIGKILL);
  wait(2);
}

std::string run_isolated(double seconds, const std::function<void()>& work) {
  Child child(work);
  return child.wait(seconds) ? child.crash() : fmt::format("gave no answer in {:g} s", seconds);
}

std::string describe_ending(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace offhand::diagnose
