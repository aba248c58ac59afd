#include "partials.hpp"

#include "transfer.hpp"

namespace offhand::detail {
namespace {

/// Up to here every rank takes all the partials. Beyond, each takes only its share of their columns.
constexpr std::int64_t most_gathered_elements = 1 << 16;

/// One row for each rank that has any.
Split contributors_of(const Split& split) {
  std::vector<std::int64_t> offsets = {0};
  for (int rank = 0; rank < split.team->size(); ++rank)
    offsets.push_back(offsets.back() + (split.rows_of(rank).count() > 0 ? 1 : 0));
  return {split.team, std::move(offsets)};
}

bool are_small(const Split& contributors, const Arrays& partials) {
  return partials[0].size() <= most_gathered_elements / contributors.total();
}

Arrays stack_whole(const Split& contributors, const Arrays& partials, std::string_view step) {
  Arrays stacks;
  for (const AnyArray& partial : partials)
    stacks.push_back(
        gather_everywhere(contributors, rows_of(partial, {0, contributors.own().count()}), step));
  return stacks;
}

/// Each contributor's share of the columns that are this rank's.
Arrays stack_columns(const Split& contributors, const Split& columns, const Arrays& partials,
                     std::string_view step) {
  Team& team = *contributors.team;
  Transfer transfer(team);
  Arrays stacks;
  for (const AnyArray& partial : partials) {
    const AnyArray flat = view_reshaped(partial, {-1});
    stacks.push_back(
        make_empty({contributors.total(), columns.own().count()}, partial.dtype(), partial.device()));
    for (int rank = 0; rank < team.size(); ++rank) {
      if (contributors.own().count() > 0) transfer.send(rank, rows_of(flat, columns.rows_of(rank)));
      transfer.receive(rank, rows_of(stacks.back(), contributors.rows_of(rank)));
    }
  }
  transfer.start(step);
  transfer.finish();
  return stacks;
}

}  // namespace

Arrays reduce_partials(const Split& split, const Arrays& partials, AlongRanks reduce, std::string_view step) {
  const Split contributors = contributors_of(split);
  if (are_small(contributors, partials)) return reduce(stack_whole(contributors, partials, step));

  const auto columns = Split::even(split.team, partials[0].size());
  Arrays results = reduce(stack_columns(contributors, *columns, partials, step));
  for (AnyArray& result : results)
    result = view_reshaped(gather_everywhere(*columns, view_reshaped(result, {result.size()}), step),
                           partials[0].shape());
  return results;
}

Arrays partials_before(const Split& split, const Arrays& partials, AlongRanks scan, std::string_view step) {
  const Split contributors = contributors_of(split);
  const auto row_before = [&](int rank) {
    const Rows own = contributors.rows_of(rank);
    return own.first > 0 ? Rows{own.first - 1, own.end - 1} : Rows{};
  };
  Team& team = *split.team;
  const bool follows_another = row_before(team.rank()).count() > 0;
  Arrays before;
  if (are_small(contributors, partials)) {
    const Arrays stacks = stack_whole(contributors, partials, step);
    if (!follows_another) return {};
    for (const AnyArray& running : scan(stacks)) before.push_back(rows_of(running, row_before(team.rank())));
    return before;
  }

  const auto columns = Split::even(split.team, partials[0].size());
  const Arrays scanned = scan(stack_columns(contributors, *columns, partials, step));
  Transfer transfer(team);
  for (const AnyArray& running : scanned) {
    for (int rank = 0; rank < team.size(); ++rank) transfer.send(rank, rows_of(running, row_before(rank)));
    if (!follows_another) continue;
    before.push_back(make_empty(partials[0].shape(), running.dtype(), running.device()));
    const AnyArray flat = view_reshaped(before.back(), {-1});
    for (int rank = 0; rank < team.size(); ++rank)
      transfer.receive(rank, rows_of(flat, columns->rows_of(rank)));
  }
  transfer.start(step);
  transfer.finish();
  return before;
}

}  // namespace offhand::detail
