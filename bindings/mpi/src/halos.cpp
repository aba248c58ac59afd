// No array holds a halo. The rows next to another rank are computed from small copies that have one.
#include <algorithm>

#include "offhand/detail/foreign.hpp"
#include "routes.hpp"

namespace offhand::detail {
namespace {

Rows widened(Rows rows, std::int64_t by) { return {rows.first - by, rows.end + by}; }

Rows clipped(Rows rows, Rows to) { return {std::max(rows.first, to.first), std::min(rows.end, to.end)}; }

/// Those of a rank's rows whose windows are all its own.
Rows interior_of(Rows own, const mpi::Halo& halo) { return widened(own, -halo.rows); }

/// The windows of the others that it computes.
std::vector<Rows> edge_windows(const Split& split, int rank, const mpi::Halo& halo) {
  const Rows own = split.rows_of(rank);
  const Rows interior = interior_of(own, halo);
  const Rows computed = halo.periodic ? own : clipped(own, widened({0, split.total()}, -halo.rows));
  std::vector<Rows> edges = {computed};
  if (interior.count() > 0) edges = {{computed.first, interior.first}, {interior.end, computed.end}};
  std::erase_if(edges, [](Rows edge) { return edge.count() == 0; });
  for (Rows& edge : edges) edge = widened(edge, halo.rows);
  return edges;
}

std::shared_ptr<const Routes> stencil_routes(const Split& split, const mpi::Halo& halo) {
  if (!split.halo_routes || split.routed_halo.rows != halo.rows ||
      split.routed_halo.periodic != halo.periodic) {
    split.halo_routes =
        std::make_shared<Routes>(split, [&](int rank) { return edge_windows(split, rank, halo); });
    split.routed_halo = halo;
  }
  return split.halo_routes;
}

std::string describe_step(const char* operation, const mpi::Halo& halo, const Split& split) {
  if (halo.rows < 0 || (halo.periodic && halo.rows > split.total() && split.total() > 0)) {
    throw ShapeError(
        fmt::format("{}: a halo has from 0 rows to, if periodic, the array's {}, but this has {}", operation,
                    split.total(), halo.rows));
  }
  return fmt::format("{} with a{} halo of {}", operation, halo.periodic ? " periodic" : "", halo.rows);
}

/// One that is deeper than the array reaches no further.
mpi::Halo bounded(const mpi::Halo& halo, const Split& split) {
  return {std::min(halo.rows, split.total()), halo.periodic};
}

void expect_apart(Distributeds outputs, Distributeds inputs) {
  for (const Distributed* output : outputs) {
    for (const Distributed* input : inputs) {
      if (geometry_of(output->local).storage != geometry_of(input->local).storage) continue;
      throw Error(
          "stencil: an output cannot share its array with an input, since later rows would read what "
          "earlier ones wrote; write to a second array, and swap the two");
    }
  }
}

}  // namespace

AnyArray rows_with_halo(const Distributed& array, const mpi::Halo& wanted) {
  constexpr const char* name = "with_halo";
  const Split& split = split_of(array, name);
  const mpi::Halo halo = bounded(wanted, split);
  AnyArray result;
  split.team->together(name, [&] {
    const std::string step = fmt::format("{} of {}", describe_step(name, wanted, split), describe(array));
    const Routes routes(split, [&](int rank) {
      const Rows own = split.rows_of(rank);
      const Rows window = own.count() > 0 ? widened(own, halo.rows) : own;
      return std::vector{halo.periodic ? window : clipped(window, {0, split.total()})};
    });
    Transfer transfer(*split.team);
    result = std::move(routes.fetch(array.local, transfer)[0]);
    transfer.start(step);
    transfer.finish();
  });
  return result;
}

void run_stencil(const mpi::Halo& wanted, Distributeds outputs, Distributeds inputs,
                 Callback<void(std::span<const AnyArray>, std::int64_t)> body) {
  constexpr const char* name = "stencil";
  const Split& split = split_of(*inputs[0], name);
  const mpi::Halo halo = bounded(wanted, split);
  split.team->starting_together([&] {
    std::string step = describe_step(name, wanted, split);
    for (const Distributeds arrays : {outputs, inputs}) {
      for (const Distributed* array : arrays) {
        expect_same_split(split, split_of(*array, name), name);
        step += ", " + describe(*array);
      }
    }
    expect_apart(outputs, inputs);

    const std::shared_ptr<const Routes> routes = stencil_routes(split, halo);
    Transfer transfer(*split.team);
    std::vector<std::vector<AnyArray>> edges;
    for (const Distributed* input : inputs) edges.push_back(routes->fetch(input->local, transfer));

    const Rows own = split.own();
    const auto compute_rows = [&](Rows rows, const auto& window_on_input) {
      std::vector<AnyArray> windows;
      for (const Distributed* output : outputs)
        windows.push_back(rows_of(output->local, {rows.first - own.first, rows.end - own.first}));
      for (std::size_t input = 0; input < inputs.size(); ++input) windows.push_back(window_on_input(input));
      body(windows, rows.first);
    };
    transfer.start(step);
    if (const Rows interior = interior_of(own, halo); interior.count() > 0)
      compute_rows(interior, [&](std::size_t input) { return inputs[input]->local; });
    transfer.finish();
    for (std::size_t edge = 0; edge < routes->windows.size(); ++edge)
      compute_rows(widened(routes->windows[edge], -halo.rows),
                   [&](std::size_t input) { return edges[input][edge]; });
  });
}

}  // namespace offhand::detail
