#include "routes.hpp"

#include <algorithm>

namespace offhand::detail {

Routes::Routes(const Split& split, Callback<std::vector<Rows>(int)> wanted)
    : windows(wanted(split.team->rank())) {
  const int self = split.team->rank();
  for (int receiver = 0; receiver < split.team->size(); ++receiver) {
    int which = 0;
    for (const Rows window : wanted(receiver)) {
      for (std::int64_t done = 0; done < window.count();) {
        const std::int64_t row = ((window.first + done) % split.total() + split.total()) % split.total();
        const int sender = split.owner_of(row);
        const Rows held = split.rows_of(sender);
        const std::int64_t count = std::min(held.end - row, window.count() - done);
        const Leg leg{sender == self ? receiver : sender,
                      {row - held.first, row - held.first + count},
                      which,
                      {done, done + count}};
        if (sender == self) {
          (receiver == self ? copies : sends).push_back(leg);
        } else if (receiver == self) {
          receives.push_back(leg);
        }
        done += count;
      }
      ++which;
    }
  }
}

std::vector<AnyArray> Routes::fetch(const AnyArray& local, Transfer& transfer) const {
  // Else each leg would compute the rows that it takes.
  const Operand stored[] = {local};
  evaluate(stored);
  std::vector<AnyArray> fetched;
  for (const Rows window : windows) fetched.push_back(empty_rows_like(local, window.count()));
  for (const Leg& leg : copies) assign(rows_of(fetched[leg.window], leg.to), rows_of(local, leg.from));
  for (const Leg& leg : sends) transfer.send(leg.rank, rows_of(local, leg.from));
  for (const Leg& leg : receives) transfer.receive(leg.rank, rows_of(fetched[leg.window], leg.to));
  return fetched;
}

}  // namespace offhand::detail
