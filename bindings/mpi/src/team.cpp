#include "team.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <new>
#include <utility>

#include "departures.hpp"
#include "offhand/evaluation.hpp"

namespace offhand::detail {
namespace {

enum class Kind : char { other, shape, index, linalg, memory, device };

/// Marks an error that every rank of a team has thrown.
struct Shared {
  const Team* team;
};

template <class Base>
struct SharedError : Base, Shared {
  SharedError(const Team* team, const std::string& message) : Base(message), Shared{team} {}
};

[[noreturn]] void raise(const Team* team, Kind kind, const std::string& message) {
  switch (kind) {
    case Kind::shape: throw SharedError<ShapeError>(team, message);
    case Kind::index: throw SharedError<IndexError>(team, message);
    case Kind::linalg: throw SharedError<LinAlgError>(team, message);
    case Kind::memory: throw SharedError<OutOfMemory>(team, message);
    case Kind::device: throw SharedError<DeviceError>(team, message);
    default: throw SharedError<Error>(team, message);
  }
}

std::pair<Kind, std::string> examine(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const ShapeError& cause) {
    return {Kind::shape, cause.what()};
  } catch (const IndexError& cause) {
    return {Kind::index, cause.what()};
  } catch (const LinAlgError& cause) {
    return {Kind::linalg, cause.what()};
  } catch (const OutOfMemory& cause) {
    return {Kind::memory, cause.what()};
  } catch (const std::bad_alloc& cause) {
    return {Kind::memory, cause.what()};
  } catch (const DeviceError& cause) {
    return {Kind::device, cause.what()};
  } catch (const std::exception& cause) {
    return {Kind::other, cause.what()};
  } catch (...) {
    return {Kind::other, "threw something that is not a std::exception"};
  }
}

void expect_usable(MPI_Comm communicator) {
  int started = 0, ended = 0, is_between_groups = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (!started || ended) throw Error("Communicator: one can be made only between MPI_Init and MPI_Finalize");
  if (communicator == MPI_COMM_NULL) throw Error("Communicator: needs ranks, but got MPI_COMM_NULL");
  MPI_Comm_test_inter(communicator, &is_between_groups);
  if (is_between_groups)
    throw Error("Communicator: needs one group of ranks, but got an intercommunicator; merge it first");
}

}  // namespace

Team::Team(MPI_Comm communicator) {
  expect_usable(communicator);
  check(MPI_Comm_dup(communicator, &communicator_));
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &size_);
  leave_at_finalize(*this);
}

Team::~Team() {
  forget(*this);
  leave();
}

void Team::leave() noexcept {
  int ended = 0;
  MPI_Finalized(&ended);
  if (communicator_ == MPI_COMM_NULL || ended) return;
  if (deferred_) {
    std::fprintf(stderr, "offhand: rank %d failed, and no collective step raised it: %s\n", rank_,
                 examine(std::exchange(deferred_, nullptr)).second.c_str());
  }
  if (!closed_.empty()) {
    MPI_Comm_free(&communicator_);
    return;
  }
  const bool is_unwinding = std::uncaught_exceptions() > exceptions_at_start_;
  depart(std::exchange(communicator_, MPI_COMM_NULL),
         {.left = size_ - rank_, .left_by_exception = is_unwinding ? size_ - rank_ : 0});
  closed_ = "MPI_Finalize has been called";
}

void Team::defer(std::exception_ptr error) {
  if (!deferred_) deferred_ = std::move(error);
}

void Team::catching(Callback<void()> work) {
  try {
    work();
  } catch (const Shared& error) {
    if (error.team == this) throw;
    defer(std::current_exception());
  } catch (...) {
    defer(std::current_exception());
  }
}

void Team::agree(std::string_view step) {
  if (closed_.empty()) {
    if (!deferred_) catching([] { offhand::sync(); });
    const auto digest = static_cast<std::int64_t>(std::hash<std::string_view>()(step) >> 1) ^ depth_;
    Ballot ballot{.step = digest, .negated_step = -digest, .failed = deferred_ ? size_ - rank_ : 0};
    // A rank that leaves does not wait for its vote, and only another such call matches that one.
    MPI_Request request = MPI_REQUEST_NULL;
    check(
        MPI_Iallreduce(MPI_IN_PLACE, &ballot, Ballot::fields, MPI_INT64_T, MPI_MAX, communicator_, &request));
    check(MPI_Wait(&request, MPI_STATUS_IGNORE));
    ++votes_;

    if (ballot.left_by_exception > 0) {
      closed_ = fmt::format(
          "rank {} has left the communicator by an exception, which Communicator::run would have "
          "raised here",
          size_ - ballot.left_by_exception);
    } else if (ballot.left > 0) {
      closed_ = fmt::format("rank {} has left the communicator", size_ - ballot.left);
    } else if (ballot.failed > 0) {
      raise_failure(size_ - static_cast<int>(ballot.failed));
    } else if (ballot.step != -ballot.negated_step) {
      raise_disagreement(std::string(step));
    } else {
      return;
    }
  }
  if (!deferred_) raise(this, Kind::other, closed_);
  const auto [kind, message] = examine(std::exchange(deferred_, nullptr));
  raise(this, kind, fmt::format("rank {}: {} (and {})", rank_, message, closed_));
}

void Team::raise_failure(int failed_rank) {
  const std::exception_ptr own = std::exchange(deferred_, nullptr);
  int failures = own ? 1 : 0;
  check(MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, communicator_));
  auto [kind, message] = rank_ == failed_rank ? examine(own) : std::pair<Kind, std::string>();
  broadcast(&kind, sizeof kind, failed_rank);
  broadcast(message, failed_rank);
  const std::string others = failures > 1 ? fmt::format(" (and {} more)", failures - 1) : "";
  raise(this, kind, fmt::format("rank {}{}: {}", failed_rank, others, message));
}

void Team::raise_disagreement(std::string step) {
  std::string first = step;
  std::int64_t first_depth = depth_;
  broadcast(first, 0);
  broadcast(&first_depth, sizeof first_depth, 0);
  int odd_rank = step == first && depth_ == first_depth ? size_ : rank_;
  check(MPI_Allreduce(MPI_IN_PLACE, &odd_rank, 1, MPI_INT, MPI_MIN, communicator_));
  broadcast(step, odd_rank);
  if (step == first) step += ", inside another number of calls of run";
  const auto operation = [](std::string_view text) { return text.substr(0, text.find(' ')); };
  raise(this, operation(step) == operation(first) ? Kind::shape : Kind::other,
        fmt::format(
            "rank {}: every rank must take the same collective step, but this one is at {}, and rank 0 at {}",
            odd_rank, step, first));
}

void Team::together(std::string_view operation, Callback<void()> work) {
  ++depth_;
  try {
    catching(work);
  } catch (...) {
    --depth_;
    throw;
  }
  --depth_;
  agree(fmt::format("the end of {}", operation));
}

void Team::starting_together(Callback<void()> work) {
  const std::uint64_t votes_before = votes_;
  catching(work);
  if (votes_ == votes_before) agree("a step that it could not start");
}

void Team::broadcast(void* data, int bytes, int root) {
  check(MPI_Bcast(data, bytes, MPI_BYTE, root, communicator_));
}

void Team::broadcast(std::string& text, int root) {
  constexpr std::size_t longest = 1 << 16;
  int length = static_cast<int>(std::min(text.size(), longest));
  broadcast(&length, sizeof length, root);
  text.resize(length);
  broadcast(text.data(), length, root);
}

void Team::check(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(status, text, &length);
  closed_ = fmt::format("MPI failed on rank {}: {}", rank_, std::string_view(text, length));
  raise(this, Kind::other, closed_);
}

}  // namespace offhand::detail
