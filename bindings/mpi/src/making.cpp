// How distributed arrays begin and end: made, joined, scattered, gathered, loaded and saved.
#include "routes.hpp"

namespace offhand::detail {
namespace {

void expect_root(const Team& team, int root, const char* operation) {
  if (root < 0 || root >= team.size())
    throw Error(
        fmt::format("{}: the root must be a rank from 0 to {}, but is {}", operation, team.size() - 1, root));
}

void broadcast(Team& team, Shape& shape, int root) {
  std::size_t axes = shape.size();
  team.broadcast(&axes, sizeof axes, root);
  while (shape.size() < axes) shape.push_back(0);
  team.broadcast(shape.begin(), static_cast<int>(axes * sizeof shape[0]), root);
}

/// Gives each rank the rows that it wants.
AnyArray move_rows(const Split& from, const AnyArray& local, Callback<Rows(int)> wanted,
                   std::string_view step) {
  Transfer transfer(*from.team);
  const Routes routes(from, [&](int rank) { return std::vector{wanted(rank)}; });
  AnyArray result = std::move(routes.fetch(local, transfer)[0]);
  transfer.start(step);
  transfer.finish();
  return result;
}

}  // namespace

Distributed make_distributed(const char* operation, const mpi::Communicator& ranks, const Shape& shape,
                             DType dtype, Callback<AnyArray(const Shape&, std::int64_t)> make) {
  const std::shared_ptr<Team>& team = Team::of(ranks);
  Distributed array{.shape = shape};
  team->starting_together([&] {
    expect_axes(shape, operation);
    // It is never stored, but its shape is checked.
    make_full(shape, scalar_of(false), dtype, {});
    array.split = Split::even(team, shape[0]);
    const Rows own = array.split->own();
    array.local = make(with_rows(shape, own.count()), own.first * row_size(shape));
    team->agree(fmt::format("{} of {} {}", operation, name_of(dtype), text_of(shape)));
  });
  return array;
}

Distributed join_locals(const mpi::Communicator& ranks, const AnyArray& local) {
  const std::shared_ptr<Team>& team = Team::of(ranks);
  team->starting_together([&] {
    expect_axes(local.shape(), "from_local");
    const Shape row(std::span(local.shape()).subspan(1));
    team->agree(fmt::format("from_local of {} rows of shape {}", name_of(local.dtype()), text_of(row)));
  });
  std::vector<std::int64_t> offsets(team->size() + 1);
  team->check(MPI_Allgather(local.shape().begin(), 1, MPI_INT64_T, &offsets[1], 1, MPI_INT64_T,
                            team->communicator()));
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return {std::make_shared<Split>(team, offsets), with_rows(local.shape(), offsets.back()), local};
}

Distributed scatter_rows(const mpi::Communicator& ranks, const AnyArray& whole, DType dtype, int root) {
  constexpr const char* name = "scatter";
  const std::shared_ptr<Team>& team = Team::of(ranks);
  Distributed array;
  team->together(name, [&] {
    expect_root(*team, root, name);
    const bool is_root = team->rank() == root;
    if (is_root) expect_axes(array.shape = whole.shape(), name);
    const std::string step = fmt::format("scatter of {} from rank {}", name_of(dtype), root);
    team->agree(step);
    broadcast(*team, array.shape, root);

    std::vector<std::int64_t> offsets(root + 1, 0);
    offsets.resize(team->size() + 1, array.shape[0]);
    array.split = Split::even(team, array.shape[0]);
    array.local = move_rows(
        Split(team, offsets), is_root ? whole : make_empty(with_rows(array.shape, 0), dtype, {}),
        [&](int rank) { return array.split->rows_of(rank); }, step);
  });
  return array;
}

AnyArray gather_rows(const Distributed& array, std::optional<int> root) {
  const char* name = root ? "gather" : "all_gather";
  const Split& split = split_of(array, name);
  AnyArray whole;
  split.team->together(name, [&] {
    const std::string step = fmt::format("{} of {}", name, describe(array));
    if (!root) {
      whole = gather_everywhere(split, array.local, step);
      return;
    }
    expect_root(*split.team, *root, name);
    whole = move_rows(
        split, array.local,
        [&](int rank) {
          return Rows{0, rank == root ? split.total() : 0};
        },
        fmt::format("{} to rank {}", step, *root));
  });
  return whole;
}

Distributed load_distributed(const mpi::Communicator& ranks, const std::string& path, DType dtype) {
  const std::shared_ptr<Team>& team = Team::of(ranks);
  Distributed array;
  team->starting_together([&] {
    array.local = load_npy_rows(path, dtype, [&](const Shape& shape) {
      expect_axes(shape, "load");
      array.shape = shape;
      array.split = Split::even(team, shape[0]);
      return array.split->own();
    });
    team->agree(fmt::format("load of {} {}", name_of(dtype), text_of(array.shape)));
  });
  return array;
}

void save_distributed(const std::string& path, const Distributed& array) {
  const Split& split = split_of(array, "save");
  Team& team = *split.team;
  team.together("save", [&] {
    const std::string step = fmt::format("save of {} to {:?}", describe(array), path);
    const auto write_own_rows = [&](std::string unfinished) {
      team.agree(step);
      team.broadcast(unfinished, 0);
      save_npy_rows(path, unfinished, array.shape, split.own().first, array.local);
      team.agree(step);
    };
    if (team.rank() > 0) return write_own_rows({});
    save_npy_in_parts(path, array.local.dtype(), array.shape, write_own_rows);
  });
}

}  // namespace offhand::detail
