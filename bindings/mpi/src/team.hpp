// How the ranks of a communicator stay in step, and fail together.
//
// Every collective step starts with the same vote. So a rank that has failed can meet the others wherever
// they are, without knowing which step they are about to take, and no data is sent until all are ready for
// it.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "offhand/mpi/communicator.hpp"
#include "staging.hpp"

namespace offhand::detail {

/// What each rank brings to a vote. The ranks learn the greatest of each.
struct Ballot {
  std::int64_t step = 0;
  std::int64_t negated_step = 0;  ///< gives the least, and so tells whether all are the same
  // These hold the communicator's size less the rank, so that the first such rank wins.
  std::int64_t failed = 0;
  std::int64_t left = 0;
  std::int64_t left_by_exception = 0;

  static constexpr int fields = 5;
};

class Team {
 public:
  explicit Team(MPI_Comm communicator);
  Team(const Team&) = delete;
  ~Team();

  static const std::shared_ptr<Team>& of(const mpi::Communicator& ranks) { return ranks.team_; }

  MPI_Comm communicator() const { return communicator_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  Staging& staging() { return staging_; }

  /// Keeps the first error for the next vote.
  void defer(std::exception_ptr error);
  /// Waits for this rank's devices, and votes. Throws on every rank if one has failed, has left, or describes
  /// its step differently. A description starts with the operation's name and a space.
  void agree(std::string_view step);
  /// Runs `work`, which may vote, and then votes.
  void together(std::string_view operation, Callback<void()> work);
  /// Runs `work`, which votes before it sends. What it throws after that is left to the next step.
  void starting_together(Callback<void()> work);

  // For use after a vote.
  void broadcast(void* data, int bytes, int root);
  void broadcast(std::string& text, int root);
  /// Throws unless an MPI call succeeded, and then ends all use of the communicator.
  void check(int status);

  /// Casts a last ballot, without waiting for the others.
  void leave() noexcept;

 private:
  /// Defers what `work` throws, unless every rank has thrown it.
  void catching(Callback<void()> work);
  [[noreturn]] void raise_failure(int failed_rank);
  [[noreturn]] void raise_disagreement(std::string step);

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int exceptions_at_start_ = std::uncaught_exceptions();
  std::int64_t depth_ = 0;  ///< of `together`, which tells apart steps that are described alike
  std::uint64_t votes_ = 0;
  Staging staging_;
  std::exception_ptr deferred_;
  std::string closed_;  ///< why no more steps can be taken
};

}  // namespace offhand::detail
