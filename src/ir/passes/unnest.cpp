#include <algorithm>

#include "ir/passes/passes.hpp"
#include "ir/rewriter.hpp"

namespace offhand::ir {
namespace {

constexpr int deepest = 24;

bool is_everywhere(Code code) { return code <= Code::parameter || code == Code::global; }

class Unnester final : public Rewriter {
 public:
  explicit Unnester(const Kernel& kernel)
      : Rewriter(kernel),
        ends_(kernel.code.size()),
        stretches_(kernel.code.size()),
        cells_(kernel.code.size()) {
    std::vector<Id> open;
    for (Id id = 0; id < source_size(); ++id) {
      ends_[id] = id;
      if (opens_construct(source[id].code)) open.push_back(id);
      if (source[id].code != Code::end) continue;
      ends_[open.back()] = id;
      open.pop_back();
    }
    copy_range(0, source_size(), 0);
  }

 private:
  Value value_of(Id id) override {
    return id != none && cells_[id].declaration ? cells_[id].get() : Rewriter::value_of(id);
  }

  void copy_range(Id first, Id last, int depth) {
    for (Id id = first; id < last; ++id) {
      if (source[id].code == Code::when && depth >= deepest) {
        flatten(id, depth);
        id = ends_[id];
      } else {
        depth += opens_construct(source[id].code) - (source[id].code == Code::end);
        copy(id);
      }
    }
  }

  static bool divides(Code code) {
    return code == Code::when || code == Code::otherwise || code == Code::end;
  }
  /// The next instruction that is not inside a loop or a region.
  Id after(Id id) const { return (source[id].code == Code::when ? id : ends_[id]) + 1; }

  /// Declares here what one stretch between the branches defines and another uses.
  void hoist(Id root) {
    int stretch = 0;
    for (Id id = root; id <= ends_[root]; id = after(id)) {
      std::fill(&stretches_[id], &stretches_[after(id) - 1] + 1, stretch);
      stretch += divides(source[id].code);
    }
    for (Id id = root; id <= ends_[root]; ++id) {
      for (const Id used : {source[id].a, source[id].b, source[id].c, source[id].d}) {
        if (used < root || stretches_[used] == stretches_[id] || is_hoisted(used) ||
            is_everywhere(source[used].code))
          continue;
        if (source[used].code == Code::local || source[used].code == Code::shared) {
          copy(used);
          continue;
        }
        const Variable cell = variable(literal_bits(source[used].type, 0));
        source[used].code == Code::variable ? replace(used, cell.declaration) : void(cells_[used] = cell);
      }
    }
  }

  bool is_hoisted(Id id) { return cells_[id].declaration || Rewriter::value_of(id); }

  /// Each stretch becomes a branch of its own, on a flag that the stretch before it sets.
  void flatten(Id root, int depth) {
    struct Sides {
      Variable then, otherwise;
    };
    hoist(root);
    std::vector<Sides> sides, open;
    for (Id id = root; id <= ends_[root]; id = after(id)) {
      if (source[id].code == Code::when)
        sides.push_back({variable(literal(DType::boolean, 0)), variable(literal(DType::boolean, 0))});
    }
    auto next = sides.begin();
    for (Id id = root; id <= ends_[root]; id = after(id)) {
      const Instruction& it = source[id];
      if (it.code == Code::when) {
        next->then.set(value_of(it.a));
        next->otherwise.set(~value_of(it.a));
        open.push_back(*next++);
      } else if (it.code == Code::otherwise) {
        open.back().then = open.back().otherwise;
      } else if (it.code == Code::end) {
        open.pop_back();
      } else {
        copy_in_stretch(id, depth);
        continue;
      }
      if (id != root) statement(Code::end);
      if (!open.empty()) append({.code = Code::when, .a = open.back().then.get().id});
    }
  }

  void copy_in_stretch(Id id, int depth) {
    if (opens_construct(source[id].code)) {
      copy_range(id, ends_[id] + 1, depth + 1);
    } else if (cells_[id].declaration) {
      cells_[id].set(append(renamed(id)));
    } else if (!is_hoisted(id)) {
      copy(id);
    } else if (source[id].code == Code::variable) {
      Variable{value_of(id)}.set(value_of(source[id].a));
    }
  }

  std::vector<Id> ends_;  ///< of a construct; of anything else, itself
  std::vector<int> stretches_;
  std::vector<Variable> cells_;
};

}  // namespace

Kernel unnest_deep_branches(const Kernel& kernel) { return Unnester(kernel).finish(); }

}  // namespace offhand::ir
