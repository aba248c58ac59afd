#include "trace/places.hpp"

#include <algorithm>
#include <array>

namespace offhand::trace {
namespace {

template <class Integer>
Integer magnitude(Integer number) {
  return number < 0 ? -number : number;
}

template <class Integer>
Integer greatest_divisor(Integer left, Integer right) {
  return right == 0 ? magnitude(left) : greatest_divisor(right, left % right);
}

}  // namespace

Places::Form Places::combine(Form left, const Form& right, Wide factor) {
  left.constant += factor * right.constant;
  for (const auto& [symbol, coefficient] : right.terms) {
    if ((left.terms[symbol] += factor * coefficient) == 0) left.terms.erase(symbol);
  }
  return left;
}

Places::Range Places::range_of(const Form& form) const {
  Range range{form.constant, form.constant};
  for (const auto& [symbol, coefficient] : form.terms) {
    const auto [low, high] = symbols_[symbol].range;
    range.low += coefficient * (coefficient > 0 ? low : high);
    range.high += coefficient * (coefficient > 0 ? high : low);
  }
  return range;
}

bool Places::is_positional(const Form& form) const {
  return std::ranges::all_of(form.terms,
                             [&](const auto& term) { return symbols_[term.first].is_positional; });
}

int Places::add_symbol(Range range, bool is_positional) {
  symbols_.push_back({range, is_positional});
  return static_cast<int>(symbols_.size()) - 1;
}

int Places::add_number(DType dtype, std::optional<Form> form) {
  // These bounds keep a form short, and its sums and products within 128 bits.
  constexpr std::size_t most_terms = 16;
  constexpr Wide largest_factor = Wide{1} << 48;
  const auto is_modest = [&](const auto& term) { return magnitude(term.second) <= largest_factor; };
  if (!is_integer(dtype)) {
    forms_.emplace_back();
    return static_cast<int>(forms_.size()) - 1;
  }
  const Wide values = Wide{1} << 8 * size_of(dtype);
  const Range all = is_signed(dtype) ? Range{-values / 2, values / 2 - 1} : Range{0, values - 1};
  const bool is_small = form && form->terms.size() <= most_terms && magnitude(form->constant) <= values &&
                        std::ranges::all_of(form->terms, is_modest);
  if (!is_small || range_of(*form).low < all.low || range_of(*form).high > all.high)
    form = Form{{{add_symbol(all), 1}}};
  forms_.push_back(std::move(*form));
  return static_cast<int>(forms_.size()) - 1;
}

std::optional<Places::Form> Places::form_of_input(const View& input) const {
  const Wide step = input.node->step;
  if (step == 0) return std::nullopt;
  Form form{.constant = input.node->first + step * input.layout.offset};
  for (std::size_t axis = 0; axis < coordinates_; ++axis) {
    if (input.layout.shape[axis] > 1 && input.layout.strides[axis] != 0)
      form.terms[static_cast<int>(axis)] = step * input.layout.strides[axis];
  }
  return form;
}

std::optional<Places::Form> Places::divide(const Form& dividend, const Form& divisor, bool wants_quotient,
                                           bool floors) {
  const Wide by = divisor.constant;
  if (!divisor.terms.empty() || by <= 0) return std::nullopt;
  const Range range = range_of(dividend);
  if (range.low < 0) {
    if (wants_quotient) return std::nullopt;
    return Form{{{add_symbol({floors ? 0 : 1 - by, by - 1}), 1}}};
  }
  auto known = std::ranges::find_if(divisions_, [&](const Division& other) {
    return other.divisor == by && other.dividend.constant == dividend.constant &&
           other.dividend.terms == dividend.terms;
  });
  if (known == divisions_.end()) {
    const bool positional = is_positional(dividend);
    const int quotient = add_symbol({range.low / by, range.high / by}, positional);
    const int remainder = add_symbol({0, std::min(by - 1, range.high)}, positional);
    if (!positional) return Form{{{wants_quotient ? quotient : remainder, 1}}};
    known = divisions_.insert(known, {dividend, by, quotient, remainder});
  }
  return Form{{{wants_quotient ? known->quotient : known->remainder, 1}}};
}

std::optional<Places::Form> Places::form_of(const Statement& statement, std::span<const int> operands) {
  const auto is_whole = [&](int variable) { return is_integer(function_.variables[variable]); };
  if (!is_whole(statement.result) || !std::ranges::all_of(statement.operands, is_whole)) return std::nullopt;
  if (statement.action == Action::literal) return Form{.constant = statement.index};
  if (statement.action == Action::constant) {
    const Scalar constant = function_.constants[statement.index];
    const int spare = 64 - 8 * size_of(constant.dtype);
    if (!is_signed(constant.dtype)) return Form{.constant = constant.real << spare >> spare};
    return Form{.constant = static_cast<std::int64_t>(constant.real << spare) >> spare};
  }
  if (statement.action != Action::apply && statement.action != Action::loop) return std::nullopt;
  const Form& left = forms_[operands.front()];
  const Form& right = forms_[operands.back()];
  if (statement.action == Action::loop) {
    const Wide low = range_of(left).low;
    return Form{{{add_symbol({low, std::max(low, range_of(right).high - 1)}), 1}}};
  }
  switch (statement.op) {
    case Op::cast: return left;
    case Op::negative: return combine({}, left, -1);
    case Op::add: return combine(left, right, 1);
    case Op::subtract: return combine(left, right, -1);
    case Op::multiply:
      for (const auto& [factor, other] : {std::pair(&left, &right), std::pair(&right, &left)}) {
        if (factor->terms.empty() && magnitude(factor->constant) <= Wide{1} << 48)
          return combine({}, *other, factor->constant);
      }
      return std::nullopt;
    case Op::floor_divide:
    case Op::truncating_divide: return divide(left, right, true, false);
    case Op::remainder:
    case Op::truncating_remainder: return divide(left, right, false, statement.op == Op::remainder);
    default: return std::nullopt;
  }
}

void Places::number_statements(const Dataflow& flow, std::vector<int>& numbers) {
  const std::vector<Statement>& body = function_.body;
  std::vector<bool> is_written(tables_.size());
  for (const Statement& statement : body) {
    if (writes_indexed(statement)) is_written[statement.index] = true;
  }
  // Where paths meet, what either may have assigned is unknown.
  const auto forget_assigned = [&](int construct) {
    for (int at = construct; at < flow.end_of(construct); ++at) {
      const int variable = body[at].action == Action::assign ? body[at].operands[0] : -1;
      if (variable >= 0) numbers[variable] = add_number(function_.variables[variable]);
    }
  };

  std::map<std::vector<std::uint64_t>, int> known;
  for (int at = 0; at < std::ssize(body); ++at) {
    const Statement& statement = body[at];
    const Action action = statement.action;
    std::vector<int> operands;
    for (const int variable : statement.operands) operands.push_back(numbers[variable]);
    if (action == Action::load || writes_indexed(statement))
      indices_[at].assign(operands.begin(),
                          operands.begin() + std::ssize(tables_[statement.index].layout.shape));
    if (action == Action::loop || action == Action::repeat) forget_assigned(at);
    if (action == Action::otherwise || action == Action::end) forget_assigned(flow.parent_of(at));

    const int written = written_variable(statement);
    if (written < 0) continue;
    const DType dtype = function_.variables[written];
    if (action == Action::assign || (action == Action::apply && statement.op == Op::positive)) {
      numbers[written] = operands.back();
    } else if (action <= Action::apply || (action == Action::load && !is_written[statement.index])) {
      std::vector<std::uint64_t> key = {
          static_cast<std::uint64_t>(action == Action::literal ? Action::constant : action),
          static_cast<std::uint64_t>(dtype)};
      if (action == Action::constant) {
        key.insert(key.end(),
                   {function_.constants[statement.index].real, function_.constants[statement.index].imag});
      } else if (action == Action::literal) {
        key.insert(key.end(), {static_cast<std::uint64_t>(statement.index), 0});
      } else {
        key.push_back(action == Action::load ? statement.index : static_cast<int>(statement.op));
      }
      key.insert(key.end(), operands.begin(), operands.end());
      if (action == Action::apply && is_integer(dtype) &&
          (statement.op == Op::add || statement.op == Op::multiply))
        std::sort(key.end() - 2, key.end());
      const auto [found, is_new] = known.try_emplace(std::move(key));
      if (is_new) found->second = add_number(dtype, form_of(statement, operands));
      numbers[written] = found->second;
    } else {
      numbers[written] = add_number(dtype, form_of(statement, operands));
    }
  }
}

Places::Places(const Function& function, const Dataflow& flow, std::span<const View> inputs,
               std::span<const View> indexed)
    : function_(function), tables_(indexed), indices_(function.body.size()) {
  for (const std::int64_t extent : inputs[0].layout.shape) add_symbol({0, extent - 1}, true);
  coordinates_ = symbols_.size();
  std::vector<int> numbers(function.variables.size());
  for (int parameter = 0; parameter < function.parameters; ++parameter)
    numbers[parameter] = add_number(function.variables[parameter], form_of_input(inputs[parameter]));
  number_statements(flow, numbers);
}

bool Places::are_apart(int first, int second) const {
  for (std::size_t axis = 0; axis < indices_[first].size(); ++axis) {
    const Range distance =
        range_of(combine(forms_[indices_[first][axis]], forms_[indices_[second][axis]], -1));
    if (distance.low > 0 || distance.high < 0) return true;
  }
  return false;
}

/// Reads a value that is one of `forms` as a mixed-radix number, from its highest digit down, and marks the
/// positional symbols that it reveals. Returns whether any of them is news.
bool Places::decode(std::span<const Form* const> forms, std::vector<bool>& known) const {
  struct Digit {
    Wide weight;
    Wide width;
    int symbol;
  };
  std::map<int, Wide> positional;
  // All else in all of the forms counts as one digit.
  Range rest{};
  Wide rest_weight = 0;
  for (const Form* const& form : forms) {
    std::map<int, Wide> own;
    Form other{.constant = form->constant};
    for (const auto& term : form->terms)
      (symbols_[term.first].is_positional ? own : other.terms).insert(term);
    const Range range = range_of(other);
    const bool is_first = &form == forms.data();
    if (!is_first && own != positional) return false;
    positional = std::move(own);
    rest = is_first ? range : Range{std::min(rest.low, range.low), std::max(rest.high, range.high)};
    rest_weight = greatest_divisor(rest_weight, other.constant - forms[0]->constant);
    for (const auto& term : other.terms) rest_weight = greatest_divisor(rest_weight, term.second);
  }

  std::vector<Digit> digits;
  if (rest_weight != 0) digits.push_back({rest_weight, (rest.high - rest.low) / rest_weight, -1});
  for (const auto& [symbol, coefficient] : positional) {
    const Range range = symbols_[symbol].range;
    if (!known[symbol]) digits.push_back({magnitude(coefficient), range.high - range.low, symbol});
  }
  std::ranges::sort(digits, std::greater{}, &Digit::weight);
  Wide below = 0;
  for (const Digit& digit : digits) below += digit.weight * digit.width;
  bool is_news = false;
  for (const Digit& digit : digits) {
    below -= digit.weight * digit.width;
    if (digit.weight <= below && digit.width > 0) break;
    if (digit.symbol >= 0) is_news = known[digit.symbol] = true;
  }
  return is_news;
}

bool Places::is_private(int table) const {
  std::vector<std::vector<const Form*>> axes(tables_[table].layout.shape.size());
  for (std::size_t at = 0; at < function_.body.size(); ++at) {
    if (!writes_indexed(function_.body[at]) || function_.body[at].index != table) continue;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[axis].push_back(&forms_[indices_[at][axis]]);
  }

  // It is private if a place reveals all coordinates of the element that writes to it.
  std::vector<bool> known(symbols_.size());
  for (std::size_t symbol = 0; symbol < symbols_.size(); ++symbol)
    known[symbol] = symbols_[symbol].range.low >= symbols_[symbol].range.high;
  for (bool is_news = true; is_news;) {
    is_news = false;
    for (const std::vector<const Form*>& forms : axes) is_news |= decode(forms, known);
    for (const Division& division : divisions_) {
      if (known[division.quotient] && known[division.remainder])
        is_news |= decode(std::array{&division.dividend}, known);
    }
  }
  return std::all_of(known.begin(), known.begin() + static_cast<std::ptrdiff_t>(coordinates_),
                     std::identity());
}

}  // namespace offhand::trace
