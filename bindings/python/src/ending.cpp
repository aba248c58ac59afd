// Shows what kernels reported in a process that ends without exit handlers, as a worker of a pool does.
#include <semaphore.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <future>
#include <mutex>
#include <thread>

#include "objects.hpp"

namespace offhand::python {
namespace {

sem_t terminated;
pid_t watching_process = 0;

/// A pool may send SIGTERM to a worker that is already ending. The signal must wait for that report.
void report_in_turn() {
  static std::mutex reporting;
  const std::lock_guard lock(reporting);
  prepare_to_end();
}

void end_by_default() {
  std::signal(SIGTERM, SIG_DFL);
  kill(getpid(), SIGTERM);
}

/// A forked child inherits the handler, but not the thread.
void on_terminate(int /*signal*/) {
  if (getpid() != watching_process) return end_by_default();
  sem_post(&terminated);
}

void watch() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  while (sem_wait(&terminated) != 0) {
  }
  const std::future<void> reported = std::async(std::launch::async, report_in_turn);
  reported.wait_for(std::chrono::seconds(2));
  end_by_default();
}

/// A handler in Python would not run while the main thread is in a long call, and the pool would hang.
void report_when_terminated() {
  struct sigaction action {};
  sigaction(SIGTERM, nullptr, &action);
  if (watching_process == getpid() || (action.sa_handler != SIG_DFL && action.sa_handler != on_terminate))
    return;
  sem_init(&terminated, 0, 0);
  std::thread(watch).detach();
  watching_process = getpid();
  action.sa_handler = on_terminate;
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
}

}  // namespace

void bind_ending(nb::module_& module) {
  define(module, "prepare_to_end", report_in_turn);
  module.def("report_when_terminated", report_when_terminated);
}

}  // namespace offhand::python
