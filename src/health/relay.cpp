#include "health/relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <list>
#include <system_error>

#include "support/file.hpp"

namespace offhand::diagnose {
namespace {

constexpr int relayed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

volatile std::sig_atomic_t program = 0;

/// What the terminal sends has reached the program already, but for a hang-up, which only the leader gets.
void pass_on(int signal, siginfo_t* origin, void* /*context*/) {
  const int error = errno;
  const bool has_reached_it = origin->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
  if (program > 0 && !has_reached_it && origin->si_pid != program) kill(program, signal);
  errno = error;
}

void only_wake(int /*signal*/, siginfo_t* /*origin*/, void* /*context*/) {}

/// While it lives, signals go to the program. Those that were ignored stay ignored, as under nohup.
class Handlers {
 public:
  Handlers() {
    std::signal(SIGCHLD, SIG_DFL);
    for (const int signal : relayed_signals) install(signal, pass_on);
    for (const int signal : {SIGCHLD, SIGPIPE, SIGWINCH}) install(signal, only_wake);
  }
  Handlers(const Handlers&) = delete;
  ~Handlers() {
    program = 0;
    for (const auto& [signal, action] : earlier_) {
      // The report must not die of a closed pipe, which would change the exit status.
      if (signal != SIGPIPE) sigaction(signal, &action, nullptr);
    }
  }

 private:
  void install(int signal, void (*handler)(int, siginfo_t*, void*)) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) return;
    earlier_.emplace_back(signal, action);
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO;
    sigaction(signal, &action, nullptr);
  }

  std::vector<std::pair<int, struct sigaction>> earlier_;
};

/// Carries one of the program's streams to ours. In front of a terminal it is one too, so that the program
/// keeps its colours and does not hold its lines back.
class Channel {
 public:
  explicit Channel(int destination) : destination_(destination), is_terminal_(isatty(destination) != 0) {
    int ends[2];
    termios settings{};
    is_terminal_ = is_terminal_ && tcgetattr(destination, &settings) == 0;
    settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);
    is_terminal_ = is_terminal_ && openpty(&ends[0], &ends[1], nullptr, &settings, nullptr) == 0;
    if (!is_terminal_) checked_call(pipe(ends));
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    ours_ = ends[0];
    theirs_ = ends[1];
    match_size();
  }
  Channel(const Channel&) = delete;
  ~Channel() {
    close_end(ours_);
    close_end(theirs_);
  }

  int ours() const { return ours_; }
  int theirs() const { return theirs_; }
  void hand_over() { close_end(theirs_); }

  void match_size() const {
    winsize size{};
    if (is_terminal_ && ours_ >= 0 && ioctl(destination_, TIOCGWINSZ, &size) == 0)
      ioctl(ours_, TIOCSWINSZ, &size);
  }

  /// False if there was nothing to carry.
  bool carry(const Listener& listen) {
    if (ours_ < 0) return false;
    char block[1 << 16];
    const ssize_t count = read(ours_, block, sizeof block);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    const std::string_view bytes(block, count > 0 ? static_cast<std::size_t>(count) : 0);
    listen(destination_ - STDOUT_FILENO, bytes);
    // If our reader has gone, closing the channel lets the program find that out.
    if (bytes.empty() || !deliver(bytes)) close_end(ours_);
    return ours_ >= 0;
  }

 private:
  static void close_end(int& end) {
    if (end >= 0) close(std::exchange(end, -1));
  }

  bool deliver(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = write(destination_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
      pollfd room{destination_, POLLOUT, 0};
      if (count < 0) poll(&room, 1, -1);
      bytes.remove_prefix(count > 0 ? static_cast<std::size_t>(count) : 0);
    }
    return true;
  }

  int destination_;
  bool is_terminal_;
  int ours_ = -1;
  int theirs_ = -1;
};

bool streams_are_joined() {
  struct stat out {};
  struct stat errors {};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
         out.st_dev == errors.st_dev && out.st_ino == errors.st_ino;
}

/// Sets `program`, with no moment in which a signal for it could be lost.
void start(std::vector<std::string> command, int out, int errors) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &usual);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &usual);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);

  pid_t started = 0;
  const int error = posix_spawnp(&started, words[0], &files, &attributes, words.data(), environ);
  if (error == 0) program = started;
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  sigprocmask(SIG_SETMASK, &usual, nullptr);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
}

}  // namespace

int relay(const std::vector<std::string>& command, const Listener& listen) {
  std::list<Channel> channels;
  channels.emplace_back(STDOUT_FILENO);
  // Where both streams go to one place, one channel keeps their order.
  if (!streams_are_joined()) channels.emplace_back(STDERR_FILENO);
  const Handlers handlers;
  start(command, channels.front().theirs(), channels.back().theirs());
  for (Channel& channel : channels) channel.hand_over();

  int status = 0;
  while (waitpid(program, &status, WNOHANG) <= 0) {
    pollfd ready[] = {{channels.front().ours(), POLLIN, 0}, {channels.back().ours(), POLLIN, 0}};
    if (poll(ready, channels.size(), 100) <= 0) {
      for (const Channel& channel : channels) channel.match_size();
    }
    for (Channel& channel : channels) channel.carry(listen);
  }
  program = 0;
  // Something that the program left running may hold the channels open, and write for ever.
  constexpr int blocks_in_a_channel = 64;
  for (Channel& channel : channels) {
    for (int block = 0; block < blocks_in_a_channel && channel.carry(listen);) ++block;
  }
  return status;
}

void end_like(int status) {
  std::fflush(nullptr);
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(status), SIG_DFL);
  std::raise(WTERMSIG(status));
  _exit(128 + WTERMSIG(status));
}

}  // namespace offhand::diagnose
