#include "departures.hpp"

#include <list>
#include <mutex>

namespace offhand::detail {
namespace {

struct Departure {
  MPI_Comm communicator;
  Ballot ballot;
  MPI_Request request = MPI_REQUEST_NULL;
};

struct Register {
  std::recursive_mutex mutex;
  std::list<Team*> present;
  std::list<Departure> departing;
};

int on_finalize(MPI_Comm /*self*/, int /*key*/, void* value, void* /*extra*/) {
  auto& all = *static_cast<Register*>(value);
  const std::scoped_lock lock(all.mutex);
  for (Team* team : all.present) team->leave();
  for (Departure& departure : all.departing) {
    MPI_Wait(&departure.request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&departure.communicator);
  }
  all.departing.clear();
  return MPI_SUCCESS;
}

/// Never destroyed, so that arrays may outlive `main`.
Register& the_register() {
  static Register* const instance = [] {
    auto* made = new Register;
    // `MPI_Finalize` starts by deleting the attributes of `MPI_COMM_SELF`, while MPI still works.
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, made);
    return made;
  }();
  return *instance;
}

}  // namespace

void leave_at_finalize(Team& team) {
  Register& all = the_register();
  const std::scoped_lock lock(all.mutex);
  all.present.push_back(&team);
}

void forget(Team& team) {
  Register& all = the_register();
  const std::scoped_lock lock(all.mutex);
  all.present.remove(&team);
}

void depart(MPI_Comm communicator, const Ballot& ballot) {
  Register& all = the_register();
  const std::scoped_lock lock(all.mutex);
  Departure& own = all.departing.emplace_back(Departure{communicator, ballot});
  MPI_Iallreduce(MPI_IN_PLACE, &own.ballot, Ballot::fields, MPI_INT64_T, MPI_MAX, communicator, &own.request);
  all.departing.remove_if([](Departure& departure) {
    int is_done = 0;
    MPI_Test(&departure.request, &is_done, MPI_STATUS_IGNORE);
    if (is_done) MPI_Comm_free(&departure.communicator);
    return is_done != 0;
  });
}

}  // namespace offhand::detail
