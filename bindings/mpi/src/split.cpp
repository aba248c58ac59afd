#include "split.hpp"

#include <algorithm>
#include <string_view>

namespace offhand::detail {

Split::Split(std::shared_ptr<Team> team, std::vector<std::int64_t> offsets)
    : team(std::move(team)),
      offsets(std::move(offsets)),
      digest(std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(this->offsets.data()), std::span(this->offsets).size_bytes()})) {}

std::shared_ptr<const Split> Split::even(const std::shared_ptr<Team>& team, std::int64_t rows) {
  const std::int64_t ranks = team->size();
  std::vector<std::int64_t> offsets;
  for (std::int64_t rank = 0; rank <= ranks; ++rank)
    offsets.push_back(rows / ranks * rank + std::min(rank, rows % ranks));
  return std::make_shared<Split>(team, std::move(offsets));
}

int Split::owner_of(std::int64_t row) const {
  return static_cast<int>(std::ranges::upper_bound(offsets, row) - offsets.begin()) - 1;
}

const Split& split_of(const Distributed& array, const char* operation) {
  if (array.split) return *array.split;
  throw Error(
      fmt::format("{}: this handle holds no array; it was moved from, or never given one", operation));
}

void expect_same_split(const Split& first, const Split& second, const char* operation) {
  if (first.team != second.team)
    throw Error(
        fmt::format("{}: distributed arrays must be of one Communicator, but these are of two", operation));
  if (first.digest == second.digest) return;
  if (first.total() != second.total()) {
    throw ShapeError(fmt::format("{}: distributed arrays must have as many rows, but these have {} and {}",
                                 operation, first.total(), second.total()));
  }
  const auto [one, other] = std::ranges::mismatch(first.offsets, second.offsets);
  throw ShapeError(
      fmt::format("{}: distributed arrays must be split alike, but rank {} starts at row {} of one and "
                  "row {} of another; for shifted rows, use mpi::stencil",
                  operation, one - first.offsets.begin(), *one, *other));
}

void expect_axes(const Shape& shape, const char* operation) {
  if (shape.empty())
    throw ShapeError(
        fmt::format("{}: an array is split along its first axis, but shape () has none", operation));
}

std::string describe(const Distributed& array) {
  return fmt::format("{} {} in split {:x}", name_of(local_of(array).dtype()), text_of(array.shape),
                     array.split->digest);
}

}  // namespace offhand::detail
