// Alias analysis of a traced function's loads and stores: value numbering tells which name the same place,
// and affine forms of their indices tell which cannot.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "graph/node.hpp"
#include "trace/function/dataflow.hpp"

namespace offhand::trace {

using graph::View;

class Places {
 public:
  /// `inputs` are the views behind the function's parameters, all of one shape.
  Places(const Function& function, const Dataflow& flow, std::span<const View> inputs,
         std::span<const View> indexed);

  // These take the positions of two accesses to one table, in one element.
  bool are_same(int first, int second) const { return indices_[first] == indices_[second]; }
  bool are_apart(int first, int second) const;
  /// Whether no two elements can write to one place of the table.
  bool is_private(int table) const;

 private:
  __extension__ using Wide = __int128;
  struct Range {
    Wide low = 0;
    Wide high = 0;
  };
  /// A constant plus a multiple of each of some symbols. It equals the value exactly, with no wrapping.
  struct Form {
    std::map<int, Wide> terms;
    Wide constant = 0;
  };
  /// An unknown integer, such as a coordinate or a loop's counter.
  struct Symbol {
    Range range;
    bool is_positional = false;  ///< it follows from the element's position alone
  };
  /// `dividend == quotient * divisor + remainder`, so the two symbols give the dividend back.
  struct Division {
    Form dividend;
    Wide divisor;
    int quotient;
    int remainder;
  };

  static Form combine(Form left, const Form& right, Wide factor);
  Range range_of(const Form& form) const;
  bool is_positional(const Form& form) const;
  int add_symbol(Range range, bool is_positional = false);
  /// Without a form, or with one that the type might not hold, the number is a symbol of its own.
  int add_number(DType dtype, std::optional<Form> form = {});
  std::optional<Form> form_of_input(const View& input) const;
  std::optional<Form> form_of(const Statement& statement, std::span<const int> operands);
  std::optional<Form> divide(const Form& dividend, const Form& divisor, bool wants_quotient, bool floors);
  void number_statements(const Dataflow& flow, std::vector<int>& numbers);
  bool decode(std::span<const Form* const> forms, std::vector<bool>& known) const;

  const Function& function_;
  std::span<const View> tables_;
  std::size_t coordinates_ = 0;  ///< the first symbols
  std::vector<Symbol> symbols_;
  std::vector<Division> divisions_;
  std::vector<Form> forms_;                ///< by value number
  std::vector<std::vector<int>> indices_;  ///< by statement, the value numbers of an access's indices
};

}  // namespace offhand::trace
