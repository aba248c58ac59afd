// Seeded random user functions, with copies, references and colliding updates, must agree with the same code
// run one element after another on the host.
#include <gtest/gtest.h>

#include <array>
#include <deque>
#include <numeric>
#include <offhand/offhand.hpp>

#include "dice.hpp"
#include "seeds.hpp"

namespace suite::model {
namespace {

namespace oh = offhand;

/// Wrapping, so that every result is exact.
using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr Word elements = 700;
constexpr Word bins = 5;

/// Each table takes updates of one kind, which commute, so the order of elements cannot matter.
enum Table { sums, largest, bits, products, own, table_count };

struct OnHost {
  using Number = Word;
  std::array<Words, table_count>& tables;

  Word& at(Table table, Word index) const { return tables[table][index]; }
  static Word larger(Word a, Word b) { return std::max(a, b); }
  static void when(bool condition, const auto& then) {
    if (condition) then();
  }
  static void loop(Word rounds, const auto& body) {
    for (Word round = 0; round < rounds; ++round) body(round);
  }
};

struct OnDevice {
  using Number = oh::Value<Word>;
  std::array<oh::Array<Word>, table_count>& tables;

  Number&& at(Table table, const Number& index) const { return tables[table].at(index); }
  static Number larger(const Number& a, const Number& b) { return oh::maximum(a, b); }
  static void when(const oh::Value<bool>& condition, const auto& then) { oh::when(condition, then); }
  static void loop(const Number& rounds, const auto& body) { oh::loop(rounds, body); }
};

/// Makes up a function while it runs it. A body gets dice of its own, so it is the same however often it
/// runs.
template <class Machine>
class Function {
 public:
  using Number = typename Machine::Number;

  Function(Machine machine, Number& x, const Number& index) : on_(machine), index_(index), names_{&x} {}

  void block(std::uint64_t seed, int depth) {
    Dice dice(seed);
    std::deque<Number> locals;
    const std::size_t outer = names_.size();
    *names_[0] += 1U;
    if (depth == 0 && seed % 4 == 0) lengthen(dice, locals);
    for (auto count = dice.between(1, 5 - depth); count > 0; --count) statement(dice, locals, depth);
    names_.resize(outer);
  }

 private:
  Number& name(Dice& dice) { return *dice.among(names_); }

  /// Enough for the function to be cut into parts.
  void lengthen(Dice& dice, std::deque<Number>& locals) {
    for (int round = 0; round < 6; ++round) {
      statement(dice, locals, 1);
      Number& target = name(dice);
      for (auto count = dice.between(50, 200); count > 0; --count) target = target * 5U + 1U;
    }
  }

  Number expression(Dice& dice) {
    const Number a = name(dice);
    const auto constant = static_cast<Word>(dice.between(1, 99));
    switch (dice.below(5)) {
      case 0: return a * constant + index_;
      case 1: return a ^ name(dice);
      case 2: return a + on_.at(own, index_);
      case 3: return (a >> 1U) - constant;
      default: return a;
    }
  }

  void statement(Dice& dice, std::deque<Number>& locals, int depth) {
    const Number value = expression(dice);
    const auto inner = static_cast<std::uint64_t>(dice.below(1 << 30));
    switch (dice.below(depth < 2 ? 10 : 8)) {
      case 0: return names_.push_back(&locals.emplace_back(value));
      case 1: return names_.push_back(&name(dice));
      case 2: name(dice) = value; return;
      case 3: name(dice) += value; return;
      case 4: return update(dice, own, index_, value);
      case 8: return on_.when(value % 3U != 0U, [&] { block(inner, depth + 1); });
      case 9:
        return on_.loop(value % 3U, [&](const Number& round) {
          *names_[0] += round;
          block(inner, depth + 1);
        });
      default: {
        Number place = expression(dice) % bins;
        if (dice.one_in(3)) place = index_ + static_cast<Word>(dice.below(2));
        update(dice, dice.among({sums, sums, largest, bits, products}), place, value);
      }
    }
  }

  static Number combined(Table table, const Number& old, const Number& value) {
    switch (table) {
      case sums: return value + old;
      case largest: return Machine::larger(old, value);
      case bits: return old ^ value;
      case products: return old * (value | 1U);
      default: return old * 3U - value;
    }
  }

  void update(Dice& dice, Table table, const Number& place, const Number& value) {
    switch (dice.below(5)) {
      case 0: on_.at(table, place) = combined(table, on_.at(table, place), value); return;
      case 1: {
        auto&& reference = on_.at(table, place);
        reference = combined(table, reference, value);
        return;
      }
      case 2: {
        Number copy = on_.at(table, place);
        const Number same_place = place;
        name(dice) += 1U;
        copy = combined(table, copy, value);
        on_.at(table, same_place) = copy;
        return;
      }
      case 3: {
        const Number old = on_.at(table, place);
        return on_.when(table == largest ? value > old : value % 2U == 0U,
                        [&] { on_.at(table, place) = combined(table, old, value); });
      }
      default:
        if (table == sums || table == own) on_.at(table, place) -= value;
        if (table == bits) on_.at(table, place) ^= value;
        if (table == products) on_.at(table, place) *= value | 1U;
    }
  }

  Machine on_;
  const Number& index_;
  std::vector<Number*> names_;
};

void compare(std::uint64_t seed) {
  Words xs(elements);
  std::iota(xs.begin(), xs.end(), static_cast<Word>(seed));
  std::array<Words, table_count> expected;
  expected.fill(Words(elements + 1, 1));
  std::array<oh::Array<Word>, table_count> tables;
  for (oh::Array<Word>& table : tables) table = oh::ones<Word>({elements + 1});

  const oh::Array<Word> x = oh::array(xs);
  oh::for_each([&](auto& mine, const auto& i) { Function(OnDevice{tables}, mine, i).block(seed, 0); }, x,
               oh::arange<Word>(elements));
  for (Word i = 0; i < elements; ++i) Function(OnHost{expected}, xs[i], i).block(seed, 0);

  EXPECT_EQ(x.to_vector(), xs);
  for (int table = 0; table < table_count; ++table)
    EXPECT_EQ(tables[table].to_vector(), expected[table]) << table;
}

TEST(RandomFunctions, UpdatesAgreeWithTheHost) {
  for (const std::uint64_t seed : seeds(24)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    compare(seed);
  }
}

}  // namespace
}  // namespace suite::model
